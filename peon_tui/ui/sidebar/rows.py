"""Decides what the sidebar lists, in what order, and how each line reads. No I/O."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from textual.content import Content

from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, NOTHING, dotted, justify, styled
from peon_tui.ui.widgets.status_badge import StatusBadge, needs_user, status_detail, title_of

if TYPE_CHECKING:
    from peon_tui.domain.state import Thread

THREADS_AT_FIRST = 12


@dataclass(frozen=True)
class SidebarRow:
    """One line of the sidebar. A thread has two: its title and its detail."""

    kind: Literal["blank", "project", "new", "title", "detail", "more", "others"]
    project: str = ""
    thread_id: str = ""


def urgency(thread: Thread) -> tuple[bool, bool, bool, bool, float]:
    """Give a thread's sort key. A running one counts from its turn's start, so it holds still."""
    since = thread.turn.started_at if thread.turn else thread.updated_at
    return not thread.requests, not needs_user(thread), not thread.pinned, not thread.turn, -since


def arrange(
    threads: Iterable[Thread],
    unsent: Mapping[str, str],
    shown: Collection[str],
    limits: Mapping[str, int],
    has_all: Callable[[str], bool],
) -> list[SidebarRow]:
    """List the rows, `shown` threads always. `unsent` gives new threads' projects by id."""
    projects: defaultdict[str, list[Thread]] = defaultdict(list, {p: [] for p in unsent.values()})
    for thread in sorted(threads, key=urgency):
        projects[thread.project].append(thread)

    def place(project: str) -> tuple[bool, str]:
        return not any(t.requests for t in projects[project]), formatting.folder_name(
            project
        ).lower()

    rows: list[SidebarRow] = []
    for project in sorted(projects, key=place):
        rows.append(SidebarRow("project", project))
        rows += [SidebarRow("new", project, new) for new, home in unsent.items() if home == project]
        limit = limits.get(project, THREADS_AT_FIRST)
        listed = [
            thread
            for position, thread in enumerate(projects[project])
            if position < limit or thread.id in shown or thread.turn or needs_user(thread)
        ]
        for thread in listed:
            rows += [
                SidebarRow("title", project, thread.id),
                SidebarRow("detail", project, thread.id),
            ]
        if len(listed) < len(projects[project]) or not has_all(project):
            rows.append(SidebarRow("more", project))
        rows.append(SidebarRow("blank"))
    return rows


def draw_row(row: SidebarRow, thread: Thread | None, width: int, now: float) -> Content:
    left = right = NOTHING
    match row.kind:
        case "project":
            left, right = (
                styled(formatting.folder_name(row.project), f"bold {MUTED}"),
                styled("+", MUTED),
            )
        case "new":
            left = Content.assemble(("+ ", "$text-primary"), "New thread")
        case "title" if thread:
            title = styled(title_of(thread), "bold" if needs_user(thread) else "")
            left = StatusBadge.of(thread).mark(now) + " " + title
        case "detail" if thread:
            left = dotted([styled(thread.agent, MUTED), status_detail(thread, now)]).pad_left(2)
            right = styled("pin", MUTED) if thread.pinned else NOTHING
        case "more":
            left = Content.styled("  older…", MUTED)
        case "others":
            left = Content.styled("other projects…", MUTED)
    return justify(left, right, width)
