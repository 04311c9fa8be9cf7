"""Words what happened while the user was away, for the first screen. No I/O."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import cell_len
from textual.content import Content
from textual.style import Style

from peon_tui.domain.board import Group, ThreadSummary, grouped
from peon_tui.domain.latest_words import LatestWords
from peon_tui.domain.safe_text import one_line
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.text import board_labels
from peon_tui.ui.widgets.bar import GAP, MUTED, NOTHING, dotted, joined, styled
from peon_tui.ui.widgets.board_marks import cell, fact_line, group_counts, mark_of

MOST_ROWS = 12
_OTHER_LINES = 5
_PROJECT_FROM_COLUMNS = 70
_OTHERWISE: dict[Group, str] = {"ready": "ready to land", "working": "working", "done": "finished"}


class _Columns(NamedTuple):
    title: int
    project: int
    whole: int


def newsworthy(threads: Iterable[ThreadSummary], now: float) -> list[ThreadSummary]:
    """Keep the threads that wait for the user or are at work, and those that are unread."""
    quiet = (None, "leftover")
    return [t for t in threads if (g := t.group(now)) not in quiet and (t.unread or g != "done")]


def news_lines(
    threads: Sequence[ThreadSummary], keymap: Keymap, width: int, height: int, now: float
) -> list[Content]:
    """List the most pressing threads, in the room that there is. A click opens the board."""
    groups = grouped(threads, now)
    if height < _OTHER_LINES or not groups:
        return []
    listed = [(group, thread) for group, members in groups.items() for thread in members]
    shown = listed[: min(MOST_ROWS, height - _OTHER_LINES)]
    titles = {thread.id: one_line(thread.title) or "Untitled" for thread in threads}
    longest = max((cell_len(titles[thread.id]) for _, thread in shown), default=0)
    project = max((cell_len(board_labels.place(thread)) for _, thread in shown), default=0)
    wide = width >= _PROJECT_FROM_COLUMNS
    columns = _Columns(min(longest, 32, width // 2), min(project, 14) * wide, width)
    more = f", with {len(listed) - len(shown)} more" * (len(listed) > len(shown))
    lines = [
        styled("While you were away", "bold"),
        group_counts(groups, width),
        NOTHING,
        *(_row(thread, group, titles, columns, now) for group, thread in shown),
        NOTHING,
        styled(keymap.label("board"), "$text-primary") + " " + styled(f"opens the board{more}"),
    ]
    return [line.stylize(Style.from_meta({"action": "board"})) for line in lines]


def _row(
    thread: ThreadSummary, group: Group, titles: dict[str, str], columns: _Columns, now: float
) -> Content:
    facts = board_labels.facts(thread, now, lambda id: titles.get(id, "another thread"))
    asks = board_labels.last_words(thread, LatestWords())
    about = [fact_line(facts), styled(asks, "$text-warning" if thread.requests else MUTED)]
    if group == "ready" or not any(about):
        about.insert(0, styled(_OTHERWISE.get(group, ""), MUTED))
    cells = [
        cell(styled(titles[thread.id]), columns.title),
        cell(styled(board_labels.place(thread), MUTED), columns.project),
    ]
    # This page has no timer, so a spinner would not turn.
    mark = mark_of(thread, group, 0)
    return cell(mark + " " + joined(GAP, [*cells, dotted(about)]), columns.whole)
