"""`peon diff`: prints a thread's changes as a patch."""

import sys
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_err, print_out, with_api
from peon_tui.config import ConfigError
from peon_tui.domain.review import ReviewScope
from peon_tui.domain.safe_text import reveal_hidden


@with_api
async def run(args: Namespace, api: Api) -> int:
    if args.turns and args.turn is not None:
        raise ConfigError("Choose one of --turn and --turns.")
    thread = await api.threads.find(args.id)
    scope: ReviewScope = "turns" if args.turns else args.turn
    review, patch = await api.changes.review_with_patch(thread.id, scope)
    if review.note:
        print_err(review.note)
    for path, warning in review.warnings.items():
        print_err(f"{reveal_hidden(path)}: {warning}")
    if sys.stdout.isatty():
        print_out(patch.decode(errors="replace").removesuffix("\n") or "No files were changed.")
    else:
        sys.stdout.buffer.write(patch)
    return 0
