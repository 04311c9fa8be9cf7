"""`peon commit`: commits a worktree's work, or in your checkout only the thread's own changes."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_err, print_out, with_api
from peon_tui.cli.previews import require_consent, show, show_changes
from peon_tui.cli.requests import has_terminal
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.previews import ChosenFiles
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import WorktreeStart


@with_api
async def run(args: Namespace, api: Api) -> int:
    if args.describe and args.message is not None:
        raise ConfigError("Choose one of --describe and --message.")
    thread = await api.threads.find(args.id)
    message = await api.worktrees.message(thread.id) if args.message is None else args.message
    if not message.strip():
        raise PeonError("The commit message is empty.")
    chosen: ChosenFiles = "all" if args.all else ()
    preview = await api.branches.preview_commit(thread.id, chosen)
    thread = await api.threads.find(thread.id)  # an interrupted move may have been finished
    moving = args.branch and not (thread.worktree and thread.worktree.branch == args.branch)
    if moving:
        if thread.worktree:
            raise PeonError(f"This thread is on a branch of its own: {thread.worktree.branch}.")
        await api.branches.check_start(thread.cwd, WorktreeStart(branch=args.branch))
    branch = args.branch or preview.branch or "a detached HEAD"
    where = f"a new worktree, taking them out of {preview.folder}" if moving else preview.folder
    show_changes(f"Commit on {branch}, in {where}:", preview.changes)
    if not args.all:
        left = (f"{path}: {reason}" for path, reason in preview.others.items())
        show("Left out, unless you add --all:", left)
    if not preview.changes:
        raise PeonError("Nothing to commit: this thread has no uncommitted changes of its own.")
    if args.describe:
        print_err(f"{thread.agent} is writing a draft…")
        message = await api.descriptions.draft(thread.id, "commit")
    show("Message:", message.splitlines())
    await require_consent("Go ahead?", given=args.yes)

    if moving:
        await api.branches.move(thread.id, args.branch, chosen)
        preview = await api.branches.preview_commit(thread.id)
        if not preview.changes:
            raise PeonError("Nothing to commit: something else has just committed these changes.")
    await api.branches.commit(
        thread.id, message, preview.fingerprint, chosen, attached=has_terminal()
    )
    print_out(f"Committed {pluralise(len(preview.changes), 'file')} on {branch}.")
    return 0
