"""Decides what the sidebar lists, in what order, and how each line reads. No I/O."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal, NamedTuple

from textual.content import Content

from peon_tui.ui.text import formatting
from peon_tui.ui.text.titles import told_apart
from peon_tui.ui.widgets.bar import MUTED, NOTHING, dotted, justify, styled
from peon_tui.ui.widgets.status_badge import StatusBadge, has_news, status_detail, title_of

if TYPE_CHECKING:
    from peon_tui.domain.state import Thread

THREADS_AT_FIRST = 12
_LANDINGS = {"pr": "PR", "merged": "merged"}


@dataclass(frozen=True)
class SidebarRow:
    """One line of the sidebar. A thread has a title and a detail, or in a long list one `line`."""

    kind: Literal[
        "blank", "project", "folded", "new", "title", "detail", "line", "more", "others", "hidden"
    ]
    project: str = ""
    thread_id: str = ""
    text: str = ""
    """What a `folded` or a `hidden` row counts."""


class Viewport(NamedTuple):
    """The lines on screen: a stretch of the list, and under it what that stretch leaves out."""

    rows: Sequence[SidebarRow]
    listed: int
    """How many of them are the stretch."""


def urgency(thread: Thread) -> tuple[bool, bool, bool, bool, float]:
    """Give a thread's sort key. A running one counts from its turn's start, so it holds still."""
    since = thread.turn.started_at if thread.turn else thread.updated_at
    return not thread.requests, not has_news(thread), not thread.pinned, not thread.turn, -since


def arrange(
    threads: Iterable[Thread],
    unsent: Mapping[str, str],
    shown: Collection[str],
    limits: Mapping[str, int],
    has_all: Callable[[str], bool],
    folded: Collection[str],
    waiting: Collection[str],
) -> list[SidebarRow]:
    """List the rows, with the projects by name. `unsent` gives new threads' projects by id.

    Threads that are `shown` or `waiting` are always listed, even in a folded project.
    """
    projects: defaultdict[str, list[Thread]] = defaultdict(list, {p: [] for p in unsent.values()})
    for thread in sorted(threads, key=lambda thread: (thread.id not in waiting, urgency(thread))):
        projects[thread.project].append(thread)

    rows: list[SidebarRow] = []
    for project in sorted(projects, key=lambda path: (formatting.folder_name(path).lower(), path)):
        is_open, limit = project not in folded, limits.get(project, THREADS_AT_FIRST)
        listed = [
            thread
            for position, thread in enumerate(projects[project])
            if (is_open and (position < limit or thread.turn))
            or thread.id in shown
            or thread.id in waiting
        ]
        left_out = len(projects[project]) - len(listed)
        count = f"{left_out}{'+' * (not has_all(project))}" * bool(left_out)
        rows.append(SidebarRow("project" if is_open else "folded", project, text=count))
        rows += [SidebarRow("new", project, new) for new, home in unsent.items() if home == project]
        for thread in listed:
            rows += [
                SidebarRow("title", project, thread.id),
                SidebarRow("detail", project, thread.id),
            ]
        if is_open and (left_out or not has_all(project)):
            rows.append(SidebarRow("more", project))
        rows.append(SidebarRow("blank"))
    return rows


def fitted(rows: Sequence[SidebarRow], height: int) -> list[SidebarRow]:
    """Give each thread one line in place of two, if the list would not fit otherwise."""
    rows = rows[:-1] if rows and rows[-1].kind == "blank" else rows
    if len(rows) <= height or not height:
        return list(rows)
    return [
        replace(row, kind="line") if row.kind == "title" else row
        for row in rows
        if row.kind != "detail"
    ]


def room_for_pinned(rows: Sequence[SidebarRow], waiting: int, height: int) -> int:
    """Count the lines at the foot that may be needed for what is out of view."""
    return 0 if len(rows) <= height else 1 + min(waiting, height // 3)


def viewport(rows: Sequence[SidebarRow], waiting: Sequence[str], top: int, height: int) -> Viewport:
    """Choose the lines on screen. `waiting` threads that are out of view are set at the foot."""
    if not (room := room_for_pinned(rows, len(waiting), height)):
        return Viewport(rows, len(rows))
    lines = {row.thread_id: row for row in rows if row.kind == "line"}
    for pinned in range(room):
        stretch = rows[top : top + height - 1 - pinned]
        in_view = {row.thread_id for row in stretch}
        missed = [lines[id] for id in waiting if id in lines and id not in in_view]
        if len(missed) <= pinned:
            break
    above = sum(row.kind == "line" for row in rows[:top])
    below = sum(row.kind == "line" for row in rows[top + len(stretch) :])
    counts = [f"{arrow} {n} more" for arrow, n in (("↑", above), ("↓", below)) if n]
    if len(missed) > pinned:
        counts.append(f"{StatusBadge.ASKING.shape} {len(missed)}")
    foot = [SidebarRow("hidden", text="  ".join(counts)), *missed[:pinned]]
    gap = [SidebarRow("blank")] * (height - len(stretch) - len(foot))
    return Viewport([*stretch, *gap, *foot], len(stretch))


def labels(threads: Collection[Thread], width: int) -> dict[str, str]:
    """Give each thread a title that tells it from the others, in a sidebar this wide."""
    titles = {t.id: f"{t.agent}: {title_of(t)}" if t.race else title_of(t) for t in threads}
    return told_apart(titles, width - 2)


def draw_row(row: SidebarRow, thread: Thread | None, title: str, width: int, now: float) -> Content:
    left = right = NOTHING
    match row.kind:
        case "project" | "folded":
            name = styled(formatting.folder_name(row.project), f"bold {MUTED}")
            is_open = row.kind == "project"
            left = Content.styled("▾ " if is_open else "▸ ", MUTED) + name
            right = Content.styled("+" if is_open else f"{row.text}  +", MUTED)
        case "new":
            left = Content.assemble(("+ ", "$text-primary"), "New thread")
        case "title" | "line" if thread:
            name = styled(title, "bold" if has_news(thread) else "")
            left = StatusBadge.of(thread).mark(now) + " " + name
            right = _landing(thread) if row.kind == "line" else NOTHING
        case "detail" if thread:
            left = dotted([styled(thread.agent, MUTED), status_detail(thread, now)]).pad_left(2)
            right = styled("pin", MUTED) if thread.pinned else _landing(thread)
        case "more":
            left = Content.styled("  older…", MUTED)
        case "others":
            left = Content.styled("other projects…", MUTED)
        case "hidden":
            rule = "─" * max(0, width - len(row.text) - 1)
            left = Content.assemble((row.text, MUTED), " ", (rule, "$border-blurred"))
    return justify(left, right, width)


def _landing(thread: Thread) -> Content:
    if thread.landing == "unmerged":
        return styled("⎇", "$text-success")
    return styled(_LANDINGS.get(thread.landing or "", ""), MUTED)
