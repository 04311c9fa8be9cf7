"""The usage page: a chart of tokens by day, and totals by agent, thread and day."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from datetime import date, timedelta
from typing import TypeVar

from textual.content import Content

from peon_tui.domain.query_results import DailyUsage
from peon_tui.domain.turns import Usage
from peon_tui.ui.dialogs.dialog import PageDialog
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, NOTHING, justify, styled

K = TypeVar("K", bound=Hashable)

CHART_HEIGHT, DAY_WIDTH = 5, 3
MOST_THREADS, MOST_DAYS = 15, 30
_EIGHTHS = " ▁▂▃▄▅▆▇█"
_COLUMN = 9


def totals(records: Iterable[DailyUsage], by: Callable[[DailyUsage], K]) -> dict[K, Usage]:
    """Sum the records by a key, with the most tokens first."""
    sums: defaultdict[K, Usage] = defaultdict(Usage)
    for record in records:
        sums[by(record)] += record.usage
    return dict(sorted(sums.items(), key=lambda pair: -pair[1].tokens))


def heaviest_threads(records: Iterable[DailyUsage]) -> dict[str, Usage]:
    return dict(list(totals(records, lambda record: record.thread_id).items())[:MOST_THREADS])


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
        self, records: Sequence[DailyUsage], titles: Mapping[str, str], today: date
    ) -> None:
        super().__init__("Usage")
        self._today = today
        self._days = totals(records, lambda record: record.day)
        latest = sorted(self._days, reverse=True)[:MOST_DAYS]
        agents = totals(records, lambda record: record.agent)
        everything = [("all", sum(agents.values(), Usage()))] if len(agents) > 1 else []
        self._tables = {
            "By agent": [*agents.items(), *everything],
            "By thread": [(titles[id], usage) for id, usage in heaviest_threads(records).items()],
            "By day": [(f"{day:%a} {formatting.day(day)}", self._days[day]) for day in latest],
        }

    def lines(self, width: int) -> list[Content]:
        if not self._days:
            return [NOTHING, styled("No agent has reported any tokens or cost yet."), NOTHING]
        lines = [NOTHING, *self._chart(width)]
        heads = _columns(["input", "cached", "output", "cost"]).stylize(MUTED)
        for title, rows in self._tables.items():
            lines += [NOTHING, _row(styled(title, "bold"), heads, width)]
            lines += [_row(styled(name), _figures(usage), width) for name, usage in rows]
        return [
            *lines,
            NOTHING,
            styled("Costs are the agents' own figures. Some give none.", MUTED),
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


def _row(name: Content, figures: Content, width: int) -> Content:
    return name.truncate(max(1, width - figures.cell_length), ellipsis=True, pad=True) + figures


def _columns(cells: Iterable[str]) -> Content:
    return Content("".join(cell.rjust(_COLUMN) for cell in cells))


def _figures(usage: Usage) -> Content:
    cost = "–" if usage.cost is None else formatting.dollars(usage.cost)
    return _columns([*map(formatting.amount, (usage.input, usage.cached, usage.output)), cost])
