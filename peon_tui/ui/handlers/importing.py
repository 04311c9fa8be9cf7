"""Shows an import in the window: an offer at the first start, and progress in the footer."""

from collections import Counter
from contextlib import aclosing

from peon_tui.api.imports import summarise_import
from peon_tui.domain.basics import PeonError
from peon_tui.domain.turn_batches import ImportResult
from peon_tui.ui.handlers.context import ActionContext

LATEST_LISTED = 10
PROBLEMS_SHOWN = 3
REPORT_SECONDS = 20


async def offer_import(ctx: ActionContext) -> None:
    ctx.cache.importable = await ctx.api.imports.count_new()
    ctx.window.redraw()


async def run_import(ctx: ActionContext) -> None:
    if ctx.panes.launch.scratch:
        raise PeonError("Nothing is kept here. Quit, and run `peon import`.")
    if ctx.cache.import_progress:
        raise PeonError("The import is still running.")
    results: Counter[ImportResult] = Counter()
    problems: list[str] = []
    ctx.cache.importable = 0
    _show(ctx, "Importing")
    try:
        async with aclosing(ctx.api.imports.run()) as progress:
            async for each in progress:
                results[each.result] += 1
                problems.extend(filter(None, [each.problem]))
                del problems[PROBLEMS_SHOWN + 1 :]  # one over tells that there are more
                _show(ctx, f"Importing {each.done:,} of {each.total:,}")
    finally:
        _show(ctx, "")
    await ctx.cache.load(ctx.api, count=LATEST_LISTED)
    ctx.window.redraw()
    _report(ctx, summarise_import(results), problems)


def _show(ctx: ActionContext, progress: str) -> None:
    ctx.cache.import_progress = progress
    ctx.window.redraw()


def _report(ctx: ActionContext, outcome: str, problems: list[str]) -> None:
    """Show the outcome in a toast, since the user may be typing by now."""
    if not problems:
        keys = ctx.keymap.label
        ctx.window.notify(
            f"{outcome}\n{keys('switch_thread')} lists all threads, {keys('search')} searches."
        )
        return
    more = ["`peon import` lists them all."] if len(problems) > PROBLEMS_SHOWN else []
    lines = [outcome, *problems[:PROBLEMS_SHOWN], *more]
    ctx.window.notify("\n".join(lines), severity="warning", timeout=REPORT_SECONDS)
