"""The board's screen. It keeps the list current, and hands each key's threads to a handler."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from functools import partial
from typing import NamedTuple

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static
from textual.worker import Worker

from peon_tui.api.hosts import hosts_of
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.board import grouped
from peon_tui.domain.events import Commit
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Thread
from peon_tui.ui.actions.cooldown import Cooldown
from peon_tui.ui.actions.table import TOPIC_OF
from peon_tui.ui.board.hints import hint_lines, offered
from peon_tui.ui.board.rows import ONE_LINE_FROM, BoardDetails, Groups, location, matches
from peon_tui.ui.board.view import BoardList
from peon_tui.ui.composer.view import TYPING_PAUSE_SECONDS
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.dialog import text_field
from peon_tui.ui.dialogs.help import HelpDialog
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.widgets.bar import GAP, MUTED, NOTHING, ActionRequested, Bar, justify, styled
from peon_tui.ui.widgets.board_marks import group_counts
from peon_tui.ui.widgets.cached_widget import CachedWidget
from peon_tui.ui.widgets.host_status import HostStatus
from peon_tui.ui.widgets.limit_meter import limit_meter
from peon_tui.ui.widgets.status_badge import FRAME_SECONDS

AGE_SECONDS = 30
BURST_SECONDS = 0.1
_MOVES = {"cursor_up": -1, "cursor_down": 1, "cursor_top": -(10**9), "cursor_bottom": 10**9}
_PAGES = {"page_up": -1, "page_down": 1}
_FOR_ONE_THREAD = ("board_diff", "board_shell")
_WINDOW_ACTIONS = ("new_thread", "switch_thread", "next_waiting", "search", "palette", "usage")
"""They close the board, and then run as usual."""


class BoardOrder(NamedTuple):
    """An action of the board, with its threads as the user saw them."""

    action: str
    threads: Sequence[Thread] = ()
    seen_whole: bool = False
    """Whether there is one thread, whose last words are on screen uncut."""


class BoardScreen(Screen[BoardOrder | None], CachedWidget, inherit_bindings=False):
    """It closes with an order to open a thread, or to run an action of the window."""

    DEFAULT_CSS = """
    BoardScreen {
        overflow: hidden;
        Bar { background: $surface; }
        #header { margin-bottom: 1; }
        #empty { height: 1fr; padding: 0 2; content-align: center middle; color: $text-muted; }
        Input, Input:focus { height: 1; padding: 0 1; border: none; background: $panel; }
    }
    """
    AUTO_FOCUS = ""

    def __init__(
        self,
        ctx: DialogContext,
        details: BoardDetails,
        carry_out: Callable[[BoardOrder], Awaitable[bool]],
        typed: str = "",
    ) -> None:
        """`carry_out` acts on an order, and says whether its threads have been dealt with."""
        super().__init__(classes="hides-threads")
        self._ctx, self._details, self._carry_out = ctx, details, carry_out
        self._list, self._empty = BoardList(details, self._draw_bars), Static(id="empty")
        self._filter = text_field(typed, "Filter by title, project, agent or branch")
        self._filter.display = bool(typed)
        self._header, self._location = Bar("header", Content("   ")), Bar("location")
        self._hints = Bar("hints", GAP), Bar("more-hints", GAP)
        self._groups: Groups = {}
        self._shown: dict[str, Thread] = {}
        self._changed: set[str] = set()
        self._heard = asyncio.Event()
        self._unsettled = Cooldown(TYPING_PAUSE_SECONDS)
        """The request under the cursor is new, or text is being typed, so `y` may be a slip."""
        local = [*_MOVES, *_PAGES, *(action.id for action in TOPIC_OF["board_open"].actions)]
        names = ["board", "help", *_WINDOW_ACTIONS, *local]
        self._actions = {key: name for name in names for key in ctx.keymap.keys[name]}

    def compose(self) -> ComposeResult:
        if hosts := hosts_of(self._ctx.api):
            yield HostStatus(hosts)
        yield from (self._header, self._list, self._empty, self._filter)
        yield from (self._location, *self._hints)

    def on_mount(self) -> None:
        self._stop_hearing = self._ctx.cache.listen(self._hear)
        self._spinner = self.set_interval(2 * FRAME_SECONDS, self._tick, pause=True)
        self.set_interval(AGE_SECONDS, self._update)
        self._update()
        self._heard.set()
        self._start(self._follow)
        self.call_after_refresh(self._start, self._look_for_edits)

    def on_unmount(self) -> None:
        self._stop_hearing()

    def on_resize(self) -> None:
        self._hints[1].display = self.size.width - 2 < ONE_LINE_FROM

    def on_screen_resume(self) -> None:
        self._unsettled.begin()

    def on_input_changed(self) -> None:
        self._update()

    def on_key(self, event: events.Key) -> None:
        if self.focused is self._filter:
            self._key_in_filter(event)
            return
        event.stop().prevent_default()
        if event.key in ("escape", "ctrl+c"):
            self._go_back()
        elif action := self._actions.get(event.key):
            self._perform(action)
        else:
            self._unsettled.begin()

    def on_action_requested(self, message: ActionRequested) -> None:
        message.stop()
        self._perform(message.action_id)

    def _key_in_filter(self, event: events.Key) -> None:
        if event.key in ("up", "down"):
            self._list.move(1 if event.key == "down" else -1)
        elif event.key in ("enter", "escape", "ctrl+c"):
            event.stop().prevent_default()
            self._set_filter(self._filter.value if event.key == "enter" else "")

    def _set_filter(self, text: str) -> None:
        self.set_focus(None)
        self._filter.value, self._filter.display = text, bool(text)
        self._update()

    def _go_back(self) -> None:
        """Drop the marks, or else the filter, or else close."""
        if self._list.marked:
            self._list.toggle_marks(set(self._list.marked))
        elif self._filter.value:
            self._set_filter("")
        else:
            self._close(None)

    def _close(self, order: BoardOrder | None) -> None:
        if self.is_active:
            self.dismiss(order)

    def _perform(self, action: str) -> None:
        rows = self._list
        if action in _MOVES:
            rows.move(_MOVES[action])
        elif action in _PAGES:
            rows.turn_page(_PAGES[action])
        elif action in ("board", "board_close"):
            self._close(None)
        elif action in _WINDOW_ACTIONS:
            self._close(BoardOrder(action))
        elif action == "help":
            self._ctx.runner.start(partial(self._ctx.ask, HelpDialog(self._ctx.keymap)))
        elif action == "board_filter":
            self._filter.display = True
            self.set_focus(self._filter)
        elif rows.current:
            self._act_on_threads(action)

    def _act_on_threads(self, action: str) -> None:
        rows = self._list
        group = [thread.id for thread in self._groups[rows.items[rows.cursor].group]]
        if action == "board_open":
            self._close(BoardOrder(action, [self._shown[rows.current]]))
        elif action == "board_mark":
            rows.toggle_marks({rows.current})
            rows.move(1)
        elif action == "board_mark_group":
            rows.toggle_marks(set(group))
        elif action in ("board_allow", "board_deny") and self._unsettled.active:
            self._unsettled.begin()
        else:
            chosen = [rows.current] if action in _FOR_ONE_THREAD else self._chosen()
            whole = chosen == [rows.current] and rows.shows_all_of_current()
            order = BoardOrder(action, [self._shown[id] for id in chosen], whole)
            later = [id for id in group[group.index(rows.current) :] if id not in chosen]
            self._ctx.runner.start(partial(self._run, order, rows.current, later))

    async def _run(self, order: BoardOrder, at: str, later: list[str]) -> None:
        """Carry out an order. The cursor then goes on to the next thread of its group."""
        if not (await self._carry_out(order) and self.is_attached):
            return
        rows, dealt_with = self._list, {thread.id for thread in order.threads}
        rows.marked -= dealt_with
        self._unsettled.begin()
        self._update()
        if rows.current == at and at in dealt_with:
            rows.point_at(next((id for id in later if id in self._shown), at))

    def _chosen(self) -> list[str]:
        """List the marked threads from the top, or else the one under the cursor."""
        rows = self._list
        return [id for id in rows.thread_ids if id in (rows.marked or {rows.current})]

    def _start(self, work: Callable[[], Coroutine[None, None, None]], group: str = "") -> None:
        _: Worker[None] = self.run_worker(work, group=group, exclusive=bool(group))

    def _hear(self, commit: Commit) -> None:
        self._changed.add(commit.thread_id)
        self._heard.set()

    async def _follow(self) -> None:
        """Redraw after commits, once for each burst."""
        measuring: list[str] = []
        while await self._heard.wait():
            self._heard.clear()
            changed, self._changed = self._changed, set()
            if changed:
                with report_errors(self):
                    words = await self._ctx.api.status.latest_words(list(changed))
                    # A host could otherwise fill memory, one thread's reply at a time.
                    self._details.words |= {id: each.shortened() for id, each in words.items()}
                self._update()
            leftovers = [thread.id for thread in self._groups.get("leftover", ())]
            if not set(leftovers) <= set(measuring):
                self._start(partial(self._measure, measuring := leftovers), "sizes")
            await asyncio.sleep(BURST_SECONDS)

    async def _measure(self, thread_ids: list[str]) -> None:
        with report_errors(self):
            for id in thread_ids:
                if id not in self._details.sizes:
                    self._details.sizes[id] = await self._ctx.api.status.worktree_size(id)
                    self._list.refresh()

    async def _look_for_edits(self) -> None:
        """Have the verdicts and conflicts brought up to date with what was done by hand."""
        threads = self._shown.values()
        for project in sorted({thread.project for thread in threads if thread.worktree}):
            with contextlib.suppress(PeonError, ConfigError):
                await self._ctx.api.merges.forecast(project)

    def _tick(self) -> None:
        if self.is_active:
            self._list.repaint_working()

    def _update(self) -> None:
        cache, typed, asked = self._ctx.cache, self._filter.value, self._request_at_cursor()
        threads = cache.summaries()
        self._details.titles = {t.id: one_line(t.title) or "Untitled" for t in threads}
        self._groups = grouped((t for t in threads if matches(t, typed)), time.time())
        self._shown = {t.id: cache.stored(t.id) for each in self._groups.values() for t in each}
        self._list.show(self._groups)
        if self._request_at_cursor() != asked:
            self._unsettled.begin()
        self._list.display, self._empty.display = bool(self._groups), not self._groups
        if not self._groups:
            self._empty.update(Content(self._why_empty()))
        (self._spinner.resume if "working" in self._groups else self._spinner.pause)()

    def _request_at_cursor(self) -> str | None:
        thread = self._shown.get(self._list.current)
        return thread.requests[0].id if thread and thread.requests else None

    def _why_empty(self) -> str:
        if self._filter.value:
            return "No thread matches. Esc clears the filter."
        new, threads = map(self._ctx.keymap.label, ("new_thread", "switch_thread"))
        return f"Nothing needs you.\n{new} starts a thread, and {threads} lists older ones."

    def _draw_bars(self) -> None:
        rows, width = self._list, self.app.size.width - 2
        narrow, now = width < ONE_LINE_FROM, time.time()
        name = NOTHING if narrow and self._groups else styled("Board", "bold") + "   "
        counts = name + group_counts(self._groups, width - name.cell_length)
        meters = [
            styled(agent, MUTED, "usage") + " " + meter
            for agent, limits in sorted(self._ctx.cache.limits.items())
            if (meter := limit_meter(limits.as_of(now)))
        ]
        while meters and counts.cell_length + sum(m.cell_length + 3 for m in meters) > width:
            meters.pop()
        self._header.show(counts, meters)

        threads = {thread.id: thread for members in self._groups.values() for thread in members}
        above, below = rows.out_of_view
        hidden = " ".join(f"{arrow} {n}" for arrow, n in (("↑", above), ("↓", below)) if n)
        more = styled(f"{hidden} more" if hidden else "", MUTED)
        if rows.marked:
            where = styled(f"{len(rows.marked)} marked", "bold $text-primary")
        elif rows.current:
            where = location(threads[rows.current], width - more.cell_length - 2 * bool(more))
        else:
            where = NOTHING
        self._location.show(justify(where, more, width))

        group = rows.items[rows.cursor].group if rows.items else "done"
        actions = offered([threads[id] for id in self._chosen()], group, marked=bool(rows.marked))
        lines = hint_lines(actions, self._ctx.keymap, width, 1 + narrow)
        for bar, line in zip(self._hints, lines, strict=False):
            bar.show(line)
