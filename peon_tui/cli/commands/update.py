"""`peon update`: brings a thread's worktree up to date with its base."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.previews import require_consent, show
from peon_tui.cli.requests import has_terminal
from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import pluralise, some_of


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    preview = await api.branches.preview_update(thread.id)
    if not preview.commits:
        print_out(f"The worktree is up to date with {preview.source}.")
        return 0
    show(f"Merge from {preview.source}:", preview.commits)
    if preview.conflicts:
        raise PeonError(
            f"Nothing was changed: the work conflicts with {preview.source} in "
            f"{some_of(preview.conflicts)}. Open the thread and use /update, to have its agent "
            "resolve that."
        )
    message = await api.worktrees.message(thread.id) if args.message is None else args.message
    if preview.uncommitted:
        files = pluralise(len(preview.uncommitted), "file")
        show(f"First, a new commit of {files}:", message.splitlines())
    await require_consent("Go ahead?", given=args.yes)
    if not await api.branches.update(thread.id, message, attached=has_terminal()):
        raise PeonError(f"{preview.source} has moved again, and now conflicts. Open the thread.")
    print_out(f"The worktree is up to date with {preview.source}.")
    return 0
