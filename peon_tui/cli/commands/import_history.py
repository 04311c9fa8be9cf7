"""`peon import`: brings in conversations from the agents' own apps."""

import contextlib
import gc
import json
import sys
from argparse import Namespace
from collections import Counter
from dataclasses import asdict

from peon_tui.api import Api
from peon_tui.api.imports import ImportProgress, summarise_import
from peon_tui.cli.common import print_err, print_out, with_api
from peon_tui.cli.exits import ExitCode
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.turn_batches import ImportResult

OBJECTS_BETWEEN_COLLECTIONS = 100_000
BAR_COLUMNS = 30
CLEAR_LINE = "\r\x1b[K"


@with_api
async def run(args: Namespace, api: Api) -> int:
    # Records are trees, so the collector would go over them again and again to find no cycle.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    results: Counter[ImportResult] = Counter()
    show = _print_record if args.json else _print_progress
    try:
        async with contextlib.aclosing(api.imports.run(args.agent)) as reports:
            async for report in reports:
                results[report.result] += 1
                show(report)
    finally:
        _draw("")
    if not args.json:
        print_out(summarise_import(results))
    return ExitCode.FAILED if results["damaged"] else ExitCode.OK


def _print_record(report: ImportProgress) -> None:
    print(json.dumps(asdict(report)), flush=True)


def _print_progress(report: ImportProgress) -> None:
    done, total = report.done, report.total
    if report.result == "skipped":
        _draw("")
        print_err(report.problem)
        return
    if done == 1:
        print_err(f"Found {pluralise(total, 'conversation')}.")
    if report.problem:
        _draw("")
        print_err(report.problem)
    _draw(f"{'━' * (BAR_COLUMNS * done // total):┄<{BAR_COLUMNS}} {done:,} of {total:,}")


def _draw(line: str) -> None:
    if sys.stderr.isatty():
        print(CLEAR_LINE + line, end="", file=sys.stderr, flush=True)
