"""An import, as a window has it: an offer at the first start, and progress in the footer.

The work is `peon import`'s, in a process of its own. In a thread of this one, it would keep the
interpreter from the screen and from the store's writer.
"""

import os
import sys
from collections import Counter

from peon_tui.domain.basics import PeonError
from peon_tui.processes.child import ChildProcess
from peon_tui.providers.json_lines import FrameReader
from peon_tui.services.imports import ImportResult, summarise_import
from peon_tui.ui.handlers.context import ActionContext

_COMMAND = (sys.executable, "-P", "-m", "peon_tui", "import", "--json")
LATEST_LISTED = 10
PROBLEMS_SHOWN = 3
REPORT_SECONDS = 20


async def offer_import(ctx: ActionContext) -> None:
    imports = ctx.core.imports
    ctx.cache.importable = sum([await imports.is_new(each) for each in await imports.find()])
    ctx.window.redraw()


async def run_import(ctx: ActionContext) -> None:
    if ctx.panes.launch.scratch:
        raise PeonError("Nothing is kept here. Quit, and run `peon import`.")
    if ctx.cache.import_progress:
        raise PeonError("The import is still running.")
    results: Counter[ImportResult] = Counter()
    problems: list[str] = []
    records = FrameReader()

    def hear(output: bytes) -> None:
        for record in records.feed(output):
            results[record["result"]] += 1
            problems.extend(filter(None, [record["problem"]]))
            _show(ctx, f"Importing {record['done']:,} of {record['total']:,}")

    ctx.cache.importable = 0
    _show(ctx, "Importing")
    child = ChildProcess(hear)
    try:
        await child.start(_COMMAND, os.sep, os.environ)
        await child.ended
    finally:
        await child.kill()
        _show(ctx, "")
    if child.stderr or child.ended.result() < 0:
        reason = child.stderr.strip().rpartition("\n")[2].removeprefix("peon: ")
        raise PeonError(f"The import stopped. {reason}")
    await ctx.cache.load(ctx.core.store, count=LATEST_LISTED)
    ctx.window.redraw()
    _report(ctx, summarise_import(results), problems)


def _show(ctx: ActionContext, progress: str) -> None:
    ctx.cache.import_progress = progress
    ctx.window.redraw()


def _report(ctx: ActionContext, outcome: str, problems: list[str]) -> None:
    """In a toast, since the user may be typing by now."""
    if not problems:
        keys = ctx.keymap.label
        ctx.window.notify(
            f"{outcome}\n{keys('switch_thread')} lists all threads, {keys('search')} searches."
        )
        return
    more = ["`peon import` lists them all."] if len(problems) > PROBLEMS_SHOWN else []
    lines = [outcome, *problems[:PROBLEMS_SHOWN], *more]
    ctx.window.notify("\n".join(lines), severity="warning", timeout=REPORT_SECONDS)
