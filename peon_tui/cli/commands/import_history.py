"""`peon import`"""

import gc
import json
import sys
from argparse import Namespace
from collections import Counter

from peon_tui.api.imports import summarise_import
from peon_tui.cli.common import print_err, print_out, with_core
from peon_tui.cli.exits import ExitCode
from peon_tui.config import ConfigError
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.turn_batches import ImportResult
from peon_tui.orchestration.history.importer import ImportReport
from peon_tui.services.core import Core

OBJECTS_BETWEEN_COLLECTIONS = 100_000
BAR_COLUMNS = 30
CLEAR_LINE = "\r\x1b[K"


@with_core
async def run(args: Namespace, core: Core) -> int:
    if args.agent not in (None, *(readable := core.imports.histories())):
        names = ", ".join(readable)
        raise ConfigError(f'peon cannot import from "{args.agent}". Choose one of: {names}.')
    # Records are trees, so the collector would go over them again and again to find no cycle.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    conversations = await core.imports.find(args.agent)
    results: Counter[ImportResult] = Counter()
    if conversations and not args.json:
        print_err(f"Found {pluralise(len(conversations), 'conversation')}.")
    try:
        async for report in core.imports.run(conversations):
            results[report.result] += 1
            show = _print_record if args.json else _print_progress
            show(report, results.total(), len(conversations))
    finally:
        _draw("")
    if not args.json:
        print_out(summarise_import(results))
    return ExitCode.FAILED if results["damaged"] else ExitCode.OK


def _print_record(report: ImportReport, done: int, total: int) -> None:
    conversation = report.conversation
    record = {"agent": conversation.agent, "file": str(conversation.session.file)}
    outcome = {"result": report.result, "problem": report.problem, "done": done, "total": total}
    print(json.dumps(record | outcome), flush=True)


def _print_progress(report: ImportReport, done: int, total: int) -> None:
    if report.problem:
        _draw("")
        print_err(report.problem)
    _draw(f"{'━' * (BAR_COLUMNS * done // total):┄<{BAR_COLUMNS}} {done:,} of {total:,}")


def _draw(line: str) -> None:
    if sys.stderr.isatty():
        print(CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
