"""Reads the flags that say where a new worktree starts."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import WorktreeStart


async def checked_start(args: Namespace, api: Api, folder: str) -> WorktreeStart | None:
    """Return what `--base`, `--branch` and `--pr` ask for. What cannot work is a usage error."""
    if not (args.base or args.branch or args.pr):
        return None
    start = WorktreeStart(base=args.base or "", branch=args.branch or "", pr=args.pr)
    try:
        await api.branches.check_start(folder, start)
    except PeonError as error:
        raise ConfigError(str(error)) from error
    return start
