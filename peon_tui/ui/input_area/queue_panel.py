"""Shows the agent's to-do list and the queued prompts, above the composer."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from textual import events
from textual.content import Content

from peon_tui.domain.agents import Todo
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Thread
from peon_tui.ui.text.formatting import first_line
from peon_tui.ui.widgets.bar import MUTED
from peon_tui.ui.widgets.cached_widget import CachedWidget

_EDIT_HINT = " · ↑ edit", MUTED
_MARKS = {"done": ("✓", MUTED), "active": ("▸", "bold"), "pending": ("○", MUTED)}


class PanelLine(NamedTuple):
    content: Content
    on_click: Callable[[], object] | None = None


class QueuePanel(CachedWidget):
    ALLOW_SELECT = False
    DEFAULT_CSS = "QueuePanel { display: none; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(
        self,
        send_key: str,
        edit: Callable[[Sequence[Prompt]], None],
        resume: Callable[[], None],
    ) -> None:
        super().__init__()
        self._send_key, self._edit, self._resume = send_key, edit, resume
        self._thread: Thread | None = None
        self._all_todos = False
        self._lines: list[PanelLine] = []

    def follow(self, thread: Thread | None) -> None:
        before, self._thread = self._thread, thread
        if _drawn_fields(before) != _drawn_fields(thread):
            self._draw()

    def render(self) -> Content:
        return Content("\n").join(line.content for line in self._lines)

    def on_click(self, event: events.Click) -> None:
        if event.y < len(self._lines) and (act := self._lines[event.y].on_click):
            act()

    def _draw(self) -> None:
        thread, before = self._thread, self._lines
        self._lines = [*self._todo_lines(thread), *self._queue_lines(thread)] if thread else []
        if len(self._lines) != len(before):
            self.display, self.styles.height = bool(self._lines), len(self._lines)
        if self._lines:
            self.refresh()

    def _toggle_todos(self) -> None:
        self._all_todos = not self._all_todos
        self._draw()

    def _todo_lines(self, thread: Thread) -> Iterator[PanelLine]:
        todos = thread.todos
        left = [todo for todo in todos if todo.state != "done"]
        if not left:
            return
        current = next((todo for todo in left if todo.state == "active"), left[0])
        progress = Content.styled(f"  {len(todos) - len(left)} of {len(todos)} done", MUTED)
        most = self.app.size.height // (2 if self._all_todos else 8)
        if not self._all_todos and (thread.requests or not thread.turn):
            most = 1
        first = max(0, min(todos.index(current) - (most > 2), len(todos) - most))
        for todo in todos[first : first + most]:
            line = _todo(todo)
            yield PanelLine(line + progress if todo is current else line, self._toggle_todos)

    def _queue_lines(self, thread: Thread) -> Iterator[PanelLine]:
        if not (queue := thread.queue):
            return
        if thread.queue_paused:
            state = f"‖ Queue paused, {len(queue)} waiting", "$text-warning"
            resume = f" · {self._send_key} resume", MUTED
            yield PanelLine(Content.assemble(state, resume, _EDIT_HINT), self._resume)
        else:
            yield PanelLine(
                Content.assemble((f"» {len(queue)} queued", "$text-primary"), _EDIT_HINT)
            )
        if thread.requests:
            return  # the card needs the room
        for prompt in queue[-max(self.app.size.height // 8, 1) :]:
            line = Content.assemble(("  ↳ ", MUTED), first_line(prompt.text))
            yield PanelLine(line, partial(self._edit, [prompt]))


def _todo(todo: Todo) -> Content:
    mark, style = _MARKS[todo.state]
    return Content.styled(f"  {mark} {first_line(todo.text)}", style)


def _drawn_fields(thread: Thread | None) -> object:
    """Return what the lines depend on. A streaming reply changes none of it."""
    return thread and (
        thread.todos,
        thread.queue,
        thread.queue_paused,
        thread.turn is None,
        bool(thread.requests),
    )
