"""Runs `!commands` and the project's server, and shows their output."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.draft import Chip
from peon_tui.domain.outside_text import outside_name, outside_text
from peon_tui.domain.shell_runs import ShellRun
from peon_tui.tasks import Tasks
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.desktop.host_terminal import open_server
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.text.ansi import terminal_spans
from peon_tui.ui.text.formatting import first_line
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.links import is_web
from peon_tui.ui.text.rows import Row, Span, text_of
from peon_tui.ui.text.wrap import wrap
from peon_tui.ui.widgets.pager import Pager, PagerBlock, text_block

MAX_OUTPUT_CHARACTERS = 50_000
_REDRAW_SECONDS = 0.1


_ALTERNATE_SCREEN = "\x1b[?1049h"


@dataclass(eq=False)
class _Output:
    target: DraftTarget
    command: str
    turns: int | None
    """The number of its thread's turns at its start, or None if one was running."""
    run: ShellRun | None = None
    task: "asyncio.Task[None] | None" = None
    tail: str = ""
    dropped: int = 0
    ending: str = ""
    """Empty while it runs."""

    def add(self, text: str) -> None:
        text = self.tail + text
        self.tail = text[-MAX_OUTPUT_CHARACTERS:]
        self.dropped += len(text) - len(self.tail)

    @property
    def in_foreground(self) -> bool:
        """Whether a key that means "stop" can be meant only for this command."""
        thread, run = self.target.thread, self.run
        if self.ending or thread is None:
            return not self.ending
        serves = run is not None and (run.server or bool(run.url))
        return not (serves or thread.stoppable) and thread.turns == self.turns

    def output(self) -> str:
        note = f"[{self.dropped:,} earlier characters left out]\n" if self.dropped else ""
        return note + self.tail.rstrip("\r\n")

    def report(self) -> str:
        printed = text_of(terminal_spans(self.output(), ""))
        opening = f"I ran `{outside_name(self.command)}` ({self.ending})."
        quoted = outside_text(printed)
        return f"{opening} It printed:\n{quoted}" if quoted else f"{opening} It printed nothing."


class ShellPanel(Widget):
    """Shows the output of one of a thread's commands. The others run on out of sight."""

    DEFAULT_CSS = """
    ShellPanel {
        display: none;
        height: auto;
        padding: 0 1;
        border: round $border-blurred;
        border-title-color: $foreground;
        border-subtitle-color: $text-muted;
    }
    """

    def __init__(self, pane: Widget, on_output: Callable[[DraftTarget, Chip], None]) -> None:
        super().__init__()
        self.pager = Pager(pane, share=0.3)
        self._on_output = on_output
        self._running_outputs: list[_Output] = []
        self._shown_by_thread: dict[str, _Output] = {}
        """The output that each thread shows, by its id."""
        self._visible_id = ""
        self._tasks = Tasks()
        self._redraw: asyncio.TimerHandle | None = None

    @property
    def _shown(self) -> _Output | None:
        return self._shown_by_thread.get(self._visible_id)

    @property
    def run_ids(self) -> list[str]:
        return [output.run.id for output in self._running_outputs if output.run]

    def compose(self) -> ComposeResult:
        yield self.pager

    def switch_to(self, thread_id: str) -> None:
        self._visible_id = thread_id
        self._draw()

    def start(self, command: str | None, target: DraftTarget) -> None:
        """Start a command, or with None the project's server. If that runs, show it."""
        thread = target.thread
        for run in thread.shell_runs if thread and command is None else ():
            if (
                run.server
                and PurePath(target.setup.cwd).is_relative_to(run.folder)
                and self.show(run.id)
            ):
                return
        turns = (None if thread.stoppable else thread.turns) if thread else 0
        output = self._shown_by_thread[target.thread_id] = _Output(target, command or "", turns)
        self._running_outputs.append(output)
        output.task = self._tasks.spawn(self._run(output, command))
        self._draw()

    def show(self, run_id: str) -> bool:
        """Show a running command's output, if it was started here."""
        for output in self._running_outputs:
            if output.run and output.run.id == run_id:
                self._shown_by_thread[self._visible_id] = output
                self._draw()
                return True
        return False

    def stop(self) -> bool:
        """Stop the command on show, unless it is a server or the agent has worked meanwhile."""
        output = self._shown
        return bool(output and output.in_foreground and output.task and output.task.cancel())

    def close(self) -> bool:
        """Put the output away. A command that is running goes on."""
        if not (output := self._shown_by_thread.pop(self._visible_id, None)):
            return False
        if output.ending and output.target.thread is None:
            # Until the thread is stored, /tasks cannot lead back to the others.
            others = [o for o in self._running_outputs if o.target.thread_id == self._visible_id]
            self._shown_by_thread.update((self._visible_id, other) for other in others)
        self._draw()
        return True

    async def stop_all(self) -> None:
        await self._tasks.cancel()

    def on_pager_scrolled(self, event: Pager.Scrolled) -> None:
        event.stop()
        self.draw_state()

    def on_click(self, event: events.Click) -> None:
        async def open_link(output: _Output, link: str) -> None:
            with report_errors(self):
                await open_server(self.app, output.target.api, output.target.setup.cwd, link)

        if self._shown and (link := self.pager.link_at(event)) and is_web(link):
            self.run_worker(open_link(self._shown, link))

    def draw_state(self) -> None:
        if not (output := self._shown):
            return
        thread = output.target.thread
        escape = "" if thread and thread.stoppable else "esc to close"
        if output.ending:
            state = [output.ending, escape]
        else:
            state = ["running", "esc to stop" if output.in_foreground else "/tasks to stop"]
        self.border_subtitle = Content(" · ".join(filter(None, [self.pager.position, *state])))

    async def _run(self, output: _Output, command: str | None) -> None:
        to = output.target
        try:
            async with aclosing(to.api.shells.run(to.thread_id, to.setup, command)) as stream:
                async for item in stream:
                    if isinstance(item, ShellRun):
                        output.run, output.command = item, item.command
                    elif isinstance(item, int):
                        output.ending = f"exit status {item}"
                    elif command and _ALTERNATE_SCREEN in item:
                        output.add(f"This needs the terminal. Run it as !!{command}")
                        return
                    else:
                        output.add(item)
                    if self._redraw is None and output is self._shown:
                        loop = asyncio.get_running_loop()
                        self._redraw = loop.call_later(_REDRAW_SECONDS, self._draw)
        except (OSError, PeonError, ConfigError) as error:
            output.add(str(error))
            output.ending = "not started"
        else:
            if output.ending:
                self._on_output(to, Chip.output(output.command, output.report()))
        finally:
            output.ending = output.ending or "stopped"
            self._running_outputs.remove(output)
            self._draw()

    def _draw(self) -> None:
        if self._redraw:
            self._redraw.cancel()
            self._redraw = None
        output = self._shown
        self.display = output is not None
        if output and self.is_attached:
            self.border_title = Content(f"$ {first_line(output.command)}" if output.command else "")
            blocks: list[PagerBlock] = [
                partial(_rows, line) for line in output.output().split("\n")
            ]
            if output.run and (url := output.run.url) and not output.ending:
                blocks.append(
                    text_block(Span("Open ", "muted", url), Span(url, "accent underline", url))
                )
            self.pager.show(blocks, in_view=len(blocks) - 1)
            self.draw_state()


def _rows(line: str, width: int, _: FrameBudget) -> list[Row]:
    return wrap(terminal_spans(line, ""), width)
