"""The usage page: each plan's limits, a chart of tokens by day, and totals."""

import time
from collections.abc import Iterable, Mapping, Sequence
from datetime import date, timedelta

from textual.content import Content

from peon_tui.domain.limits import PlanLimits
from peon_tui.domain.query_results import DailyUsage, sum_usage
from peon_tui.domain.turns import Usage
from peon_tui.ui.dialogs.dialog import PageDialog
from peon_tui.ui.text import formatting, limit_labels
from peon_tui.ui.widgets.bar import MUTED, NOTHING, dotted, justify, styled
from peon_tui.ui.widgets.limit_meter import window_style

CHART_HEIGHT, DAY_WIDTH = 5, 3
MOST_THREADS, MOST_DAYS = 15, 30
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_COLUMN = 9
_WIDEST_BAR = 30
_NARROW = 56
"""Below this width, the three kinds of token share a column."""


def heaviest_threads(records: Iterable[DailyUsage]) -> dict[str, Usage]:
    return dict(list(sum_usage(records, lambda record: record.thread_id).items())[:MOST_THREADS])


def chart(values: Sequence[int]) -> list[str]:
    """Draw a column for each value. The least use still shows."""
    top = max(values) or 1
    heights = [-(-value * CHART_HEIGHT * 8 // top) for value in values]
    return [
        "".join(f"{_EIGHTHS[min(8, max(0, height - 8 * row))] * 2} " for height in heights)
        for row in reversed(range(CHART_HEIGHT))
    ]


class UsageDialog(PageDialog):
    def __init__(
        self,
        records: Sequence[DailyUsage],
        titles: Mapping[str, str],
        today: date,
        limits: Mapping[str, PlanLimits],
    ) -> None:
        super().__init__("Usage")
        self._today, self._limits = today, limits
        self._days = sum_usage(records, lambda record: record.day)
        latest = sorted(self._days, reverse=True)[:MOST_DAYS]
        agents = sum_usage(records, lambda record: record.agent)
        everything = [("all", sum(agents.values(), Usage()))] if len(agents) > 1 else []
        self._tables = {
            "By agent": [*agents.items(), *everything],
            "By thread": [(titles[id], usage) for id, usage in heaviest_threads(records).items()],
            "By day": [(f"{day:%a} {formatting.day(day)}", self._days[day]) for day in latest],
        }

    def lines(self, width: int) -> list[Content]:
        lines = [line for plan in self._limits.items() for line in _plan(*plan, width)]
        if not self._days:
            nothing = styled("No agent has reported any tokens or cost yet.")
            return [*lines, NOTHING, nothing, NOTHING]
        lines += [NOTHING, *self._chart(width)]
        estimated = any(usage.estimated and usage.cost for usage in self._days.values())
        kinds = ("tokens",) if width < _NARROW else ("input", "cached", "output")
        heads = _columns([*kinds, "cost"]).stylize(MUTED)
        for title, rows in self._tables.items():
            lines += [NOTHING, _row(styled(title, "bold"), heads, width)]
            lines += [_row(styled(name), _figures(usage, kinds), width) for name, usage in rows]
        return [
            *lines,
            NOTHING,
            styled("Costs are the agents' own figures. Some give none.", MUTED),
            *([styled(limit_labels.ESTIMATE, MUTED)] if estimated else []),
        ]

    def _chart(self, width: int) -> list[Content]:
        days = [self._today - timedelta(ago) for ago in reversed(range(width // DAY_WIDTH or 1))]
        tokens = [self._days.get(day, Usage()).tokens for day in days]
        span = len(days) * DAY_WIDTH - 1
        peak = styled(f"most {formatting.amount(max(tokens))}", MUTED)
        return [
            justify(styled("Tokens a day", "bold"), peak, width),
            *(Content.styled(row, "$primary") for row in chart(tokens)),
            Content.styled("▔" * span, MUTED),
            justify(styled(formatting.day(days[0]), MUTED), styled("today", MUTED), span),
        ]


def _plan(agent: str, limits: PlanLimits, width: int) -> list[Content]:
    now = time.time()
    name = dotted([styled(agent, "bold"), styled(limits.plan)])
    lines = [NOTHING, justify(name, styled(limit_labels.freshness(limits, now), MUTED), width)]
    resets = [limit_labels.reset(window, now) for window in limits.windows]
    names = [styled(window.name) for window in limits.windows]
    column = min(width // 4, max((name.cell_length for name in names), default=0))
    length = min(_WIDEST_BAR, width - column - max(map(len, resets), default=0) - 8)
    for window, name, reset in zip(limits.windows, names, resets, strict=True):
        style = window_style(window) if window.near else "$primary"
        meter = Content.styled(f" {window.meter(max(1, length))} {window.percent:>4}  ", style)
        lines.append(name.truncate(column, ellipsis=True, pad=True) + meter + styled(reset, MUTED))
    if limits.overage:
        lines.append(styled(limit_labels.OVERAGE, "bold $text-warning"))
    return lines


def _row(name: Content, figures: Content, width: int) -> Content:
    return name.truncate(max(1, width - figures.cell_length), ellipsis=True, pad=True) + figures


def _columns(cells: Iterable[str]) -> Content:
    return Content("".join(cell.rjust(_COLUMN) for cell in cells))


def _figures(usage: Usage, kinds: Iterable[str]) -> Content:
    counts = (formatting.amount(getattr(usage, kind)) for kind in kinds)
    return _columns([*counts, formatting.cost(usage)])
