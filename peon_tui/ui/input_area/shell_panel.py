"""Runs `!commands` and the project's server, and shows their output."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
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
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.desktop.host_terminal import open_server
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.state.shell_outputs import ShellOutput
from peon_tui.ui.text.ansi import terminal_spans
from peon_tui.ui.text.formatting import first_line
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.links import is_web
from peon_tui.ui.text.rows import Row, Span, text_of
from peon_tui.ui.text.wrap import wrap
from peon_tui.ui.widgets.pager import Pager, PagerBlock, text_block

_REDRAW_SECONDS = 0.1
_ALTERNATE_SCREEN = "\x1b[?1049h"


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

    def __init__(
        self, pane: Widget, target: DraftTarget, on_output: Callable[[DraftTarget, Chip], None]
    ) -> None:
        super().__init__()
        self.pager = Pager(pane, share=0.3)
        self.add_output = on_output
        self.target, self._outputs = target, target.cache.shell_outputs
        self._outputs.listeners.append(self._heard)
        self._redraw: asyncio.TimerHandle | None = None

    @property
    def _shown(self) -> ShellOutput | None:
        return self._outputs.shown.get(self.target.thread_id)

    def compose(self) -> ComposeResult:
        yield self.pager

    def switch_to(self, target: DraftTarget) -> None:
        self.target = target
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
        output = ShellOutput(target.thread_id, command or "", turns)
        self._outputs.shown[target.thread_id] = output
        self._outputs.running.append(output)
        output.task = self._outputs.tasks.spawn(self._run(output, command, target, self.screen))
        self._draw()

    def show(self, run_id: str) -> bool:
        """Show a running command's output, if it was started in this window."""
        for output in self._outputs.running:
            if output.run and output.run.id == run_id:
                self._outputs.shown[self.target.thread_id] = output
                self._draw()
                return True
        return False

    def stop(self) -> bool:
        """Stop the command on show, unless it is a server or the agent has worked meanwhile."""
        output = self._shown
        if not (output and output.task and output.in_foreground(self.target.thread)):
            return False
        return output.task.cancel()

    def close(self) -> bool:
        """Put the output away. A command that is running goes on."""
        if not (output := self._outputs.shown.pop(self.target.thread_id, None)):
            return False
        if output.ending and self.target.thread is None:
            # Until the thread is stored, /tasks cannot lead back to the others.
            others = [o for o in self._outputs.running if o.thread_id == output.thread_id]
            self._outputs.shown.update((other.thread_id, other) for other in others)
        self._draw()
        return True

    async def leave(self) -> None:
        """Stop following the commands. They end with the window's last pane."""
        self._outputs.listeners.remove(self._heard)
        if not self._outputs.listeners:
            await self._outputs.tasks.cancel()

    def on_pager_scrolled(self, event: Pager.Scrolled) -> None:
        event.stop()
        self.draw_state()

    def on_click(self, event: events.Click) -> None:
        async def open_link(to: DraftTarget, link: str) -> None:
            with report_errors(self):
                await open_server(self.app, to.api, to.setup.cwd, link)

        if self._shown and (link := self.pager.link_at(event)) and is_web(link):
            self.run_worker(open_link(self.target, link))

    def draw_state(self) -> None:
        if not (output := self._shown):
            return
        thread = self.target.thread
        escape = "" if thread and thread.stoppable else "esc to close"
        if output.ending:
            state = [output.ending, escape]
        else:
            in_foreground = output.in_foreground(thread)
            state = ["running", "esc to stop" if in_foreground else "/tasks to stop"]
        self.border_subtitle = Content(" · ".join(filter(None, [self.pager.position, *state])))

    async def _run(
        self, output: ShellOutput, command: str | None, to: DraftTarget, window: Widget
    ) -> None:
        """Run a command to its end, by which time this panel may have gone."""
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
                    self._outputs.announce(output)
        except (OSError, PeonError, ConfigError) as error:
            output.add(str(error))
            output.ending = "cut off" if output.run else "not started"
        else:
            if output.ending and (panels := list(window.query(ShellPanel))):
                # A draft that is being edited must be changed by the pane that has it.
                panel = max(panels, key=lambda each: each.target.scope == to.scope)
                panel.add_output(to, Chip.output(output.command, _report(output)))
        finally:
            output.ending = output.ending or "stopped"
            self._outputs.running.remove(output)
            self._outputs.announce(output)

    def _heard(self, output: ShellOutput) -> None:
        if output is not self._shown:
            return
        if output.ending:
            self._draw()
        elif self._redraw is None:
            self._redraw = asyncio.get_running_loop().call_later(_REDRAW_SECONDS, self._draw)

    def _draw(self) -> None:
        if self._redraw:
            self._redraw.cancel()
            self._redraw = None
        output = self._shown
        self.display = output is not None
        if output and self.is_attached:
            self.border_title = Content(f"$ {first_line(output.command)}" if output.command else "")
            blocks: list[PagerBlock] = [partial(_rows, line) for line in output.text().split("\n")]
            if output.run and (url := output.run.url) and not output.ending:
                blocks.append(
                    text_block(Span("Open ", "muted", url), Span(url, "accent underline", url))
                )
            self.pager.show(blocks, in_view=len(blocks) - 1)
            self.draw_state()


def _rows(line: str, width: int, _: FrameBudget) -> list[Row]:
    return wrap(terminal_spans(line, ""), width)


def _report(output: ShellOutput) -> str:
    printed = text_of(terminal_spans(output.text(), ""))
    opening = f"I ran `{outside_name(output.command)}` ({output.ending})."
    quoted = outside_text(printed)
    return f"{opening} It printed:\n{quoted}" if quoted else f"{opening} It printed nothing."
