"""`peon archive` and `peon unarchive`: put a thread away, or bring it back."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_out, with_api
from peon_tui.cli.hints import with_host
from peon_tui.cli.previews import show
from peon_tui.domain.safe_text import one_line


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread, archiving = await api.threads.find(args.id), args.command == "archive"
    await api.threads.archive(thread.id, archived=archiving)
    print_out(
        f"{'Archived' if archiving else 'Brought back'} {thread.id}  {one_line(thread.title)}"
    )
    if archiving:
        show("Its agent's background commands end:", thread.background)
        show(
            with_host("Still running (see peon tasks):"),
            (each.command for each in thread.shell_runs),
        )
        if thread.worktree:
            print_out(f"Its worktree stays at {thread.worktree.path}.")
    return 0
