"""`peon merge`: merges a thread's worktree into its base branch."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.previews import require_consent, show, show_changes, show_undeleted
from peon_tui.cli.requests import confirm, has_terminal
from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import MergePreview
from peon_tui.domain.safe_text import pluralise


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    message = thread.title if args.message is None else args.message
    preview = await api.worktrees.preview_merge(thread.id)
    _show(preview, message)
    if preview.refusal:
        advice = " Open the thread and merge there, to have its agent resolve that."
        raise PeonError(preview.refusal + advice * bool(preview.conflicts))
    await require_consent("Go ahead, and then remove the worktree?", given=args.yes)

    merged = await api.worktrees.merge(thread.id, message, attached=has_terminal())
    if merged.preview.method != "already merged":
        print_out(f"Merged {preview.branch} into {preview.base}.")
    undeleted = merged.undeleted
    if losses := merged.kept_for:
        print_out(f"The worktree has {losses}.")
        can_ask = has_terminal() and not args.yes
        if not (args.discard or (can_ask and await confirm("Remove it all the same?"))):
            print_out(f"It stays at {thread.cwd}. To remove it: peon merge {args.id} --discard")
            return 0
        undeleted = await api.worktrees.remove(thread.id, discard=args.discard or losses)
    print_out("Removed the worktree.")
    show_undeleted(undeleted)
    return 0


def _show(preview: MergePreview, message: str) -> None:
    if preview.method == "already merged":
        print_out(f"{preview.branch} has nothing that {preview.base} lacks.")
        return
    where = f", in {preview.folder}" if preview.folder else ""
    print_out(f"Merge {preview.branch} into {preview.base} ({preview.method}){where}.")
    show("Commits:", preview.commits)
    if preview.uncommitted:
        show(
            f"A new commit of {pluralise(len(preview.uncommitted), 'file')}:", message.splitlines()
        )
    if not preview.conflicts:
        show_changes("Files:", preview.changes)
