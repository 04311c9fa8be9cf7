"""Decides the board's lines, and draws each in the columns that the window has room for. No I/O."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from rich.cells import cell_len
from textual.content import Content

from peon_tui.domain.board import Group, ThreadSummary
from peon_tui.domain.latest_words import LatestWords
from peon_tui.domain.safe_text import one_line
from peon_tui.ui.text import board_labels
from peon_tui.ui.text.titles import told_apart
from peon_tui.ui.widgets.bar import GAP, MUTED, NOTHING, joined, justify, styled
from peon_tui.ui.widgets.board_marks import GROUP_STYLES, cell, fact_line, mark_of
from peon_tui.ui.widgets.status_badge import line_counts

ONE_LINE_FROM, AGENT_FROM, COUNTS_FROM, BRANCH_FROM = 72, 100, 110, 135
"""The widths from which a thread takes only one line, and from which each column is shown."""
_AGE_WIDTH, _WIDEST_PLACE, _WIDEST_BRANCH = 5, 24, 24

Groups = Mapping[Group, Sequence[ThreadSummary]]


class BoardLine(NamedTuple):
    """One line of the board. In a narrow window a thread has two: `thread` and `detail`."""

    kind: Literal["blank", "heading", "thread", "detail"]
    group: Group = "done"
    thread_id: str = ""


def arrange(groups: Groups, width: int) -> list[BoardLine]:
    lines: list[BoardLine] = []
    for group, members in groups.items():
        lines += [BoardLine("blank"), BoardLine("heading", group)]
        for thread in members:
            lines.append(BoardLine("thread", group, thread.id))
            if width < ONE_LINE_FROM:
                lines.append(BoardLine("detail", group, thread.id))
    return lines[1:]


def matches(thread: ThreadSummary, typed: str) -> bool:
    """Say whether each typed word is in the thread's title, project, agent or branch."""
    text = f"{thread.title} {board_labels.place(thread)} {thread.agent} {thread.branch or ''}"
    return all(word in text.casefold() for word in typed.casefold().split())


@dataclass
class BoardDetails:
    """What the board reads beside the threads themselves, by their ids."""

    words: dict[str, LatestWords] = field(default_factory=dict)
    sizes: dict[str, int | None] = field(default_factory=dict)
    """Of leftover worktrees, once measured. None for a folder that is gone."""
    titles: dict[str, str] = field(default_factory=dict)
    """Of all known threads, since one that is filtered out may be named in a conflict."""


class BoardLayout:
    """Draws lines `width` cells wide, with columns that fit these threads."""

    def __init__(self, groups: Groups, details: BoardDetails, width: int) -> None:
        self._groups, self._details, self.width = groups, details, width
        self.threads = {thread.id: thread for members in groups.values() for thread in members}
        threads = self.threads.values()
        titles = {id: details.titles[id] for id in self.threads}
        self._place_width = min(_WIDEST_PLACE, _widest([self._place(t) for t in threads]))
        self._branch_width = min(_WIDEST_BRANCH, _widest([_branch(t) for t in threads]))
        self._counts_width = max((_counts(t).cell_length for t in threads), default=0)
        self._title_width = min(_widest(list(titles.values())), max(26, width * 3 // 10))
        if width < ONE_LINE_FROM:
            self._place_width = min(self._place_width, width // 4)
            self._title_width = width - self._place_width - _AGE_WIDTH - 4
        self._titles = told_apart(titles, self._title_width)

    def draw(self, line: BoardLine, now: float) -> Content:
        if line.kind == "heading":
            return self._heading(line.group)
        if line.kind == "blank":
            return NOTHING
        thread = self.threads[line.thread_id]
        if line.kind == "detail":
            return cell(self._about(thread, line.group, now).pad_left(2), self.width)
        start = self._columns(thread, line.group, now)
        if self.width < ONE_LINE_FROM:
            return start
        end = self._work(thread)
        about = start + GAP + self._about(thread, line.group, now)
        return cell(about, self.width - end.cell_length) + end

    def shows_all_of(self, thread_id: str, group: Group, now: float) -> bool:
        """Say whether a thread's last words fit on its line, uncut."""
        thread = self.threads[thread_id]
        before = self._columns(thread, group, now).cell_length * (self.width >= ONE_LINE_FROM)
        rest = self._about(thread, group, now).cell_length + self._work(thread).cell_length
        return before + GAP.cell_length + rest <= self.width

    def _heading(self, group: Group) -> Content:
        members = self._groups[group]
        count = str(len(members))
        sizes = [self._details.sizes.get(thread.id, -1) for thread in members]
        if group == "leftover" and -1 not in sizes:
            count += f" · {board_labels.disk_size(sum(filter(None, sizes)))}"
        colour = "$foreground" if GROUP_STYLES[group] == MUTED else GROUP_STYLES[group]
        name = styled(board_labels.HEADINGS[group], f"bold {colour}")
        heading = name + "  " + styled(count, MUTED) + " "
        return heading + Content.styled("─" * (self.width - heading.cell_length), "$border-blurred")

    def _columns(self, thread: ThreadSummary, group: Group, now: float) -> Content:
        pressing = thread.unread or thread.requests
        style = "bold" if pressing else MUTED if group in ("done", "leftover") else ""
        title = cell(styled(self._titles[thread.id], style), self._title_width)
        place = cell(styled(self._place(thread), MUTED), self._place_width)
        age = Content.styled(board_labels.age(thread, now).rjust(_AGE_WIDTH), MUTED)
        start = mark_of(thread, group, now) + " " + title + GAP + place
        if self.width < ONE_LINE_FROM:
            return cell(start, self.width - age.cell_length) + age
        return cell(start, start.cell_length + 1 + _AGE_WIDTH - age.cell_length) + age

    def _work(self, thread: ThreadSummary) -> Content:
        """Draw the branch and the counts, for the right end of a wide line."""
        counts, end = _counts(thread), NOTHING
        if self.width >= BRANCH_FROM and thread.branch is not None:
            end = GAP + cell(styled(_branch(thread), MUTED), self._branch_width)
        if self.width >= COUNTS_FROM and (counts or end):
            end += counts.pad_left(GAP.cell_length + self._counts_width - counts.cell_length)
        return end

    def _about(self, thread: ThreadSummary, group: Group, now: float) -> Content:
        details = self._details
        facts = list(board_labels.facts(thread, now, self._title_of))
        if group == "leftover" and thread.id in details.sizes:
            size = details.sizes[thread.id]
            measure = "folder gone" if size is None else board_labels.disk_size(size)
            facts.insert(0, (measure, "plain"))
        words = board_labels.last_words(thread, details.words.get(thread.id, LatestWords()))
        style = "$text-warning" if thread.requests else "" if thread.unread else MUTED
        return joined(GAP, [fact_line(facts), styled(words, style)])

    def _title_of(self, thread_id: str) -> str:
        return self._details.titles.get(thread_id, "another thread")

    def _place(self, thread: ThreadSummary) -> str:
        project, agent = board_labels.place(thread), one_line(thread.agent)
        if self.width >= AGENT_FROM:
            return f"{project} · {agent}"
        return agent if thread.racing else project


def location(thread: ThreadSummary, width: int) -> Content:
    """Say where the chosen thread works, since a narrow row leaves that out."""
    where = styled(f"{board_labels.place(thread)} · {thread.agent}", MUTED)
    branch = styled(_branch(thread) + f" → {thread.base}" * bool(thread.base), MUTED)
    if width < ONE_LINE_FROM:
        return justify(styled(_branch(thread), MUTED) or where, _counts(thread), width)
    return joined(GAP, [styled(thread.title), where, branch, _counts(thread)])


def _branch(thread: ThreadSummary) -> str:
    return "" if thread.branch is None else f"⎇ {one_line(thread.branch)}"


def _counts(thread: ThreadSummary) -> Content:
    changed = thread.added or thread.removed
    return line_counts(thread.added, thread.removed) if changed else NOTHING


def _widest(texts: Sequence[str]) -> int:
    return max(map(cell_len, texts), default=0)
