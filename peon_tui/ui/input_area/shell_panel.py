"""Runs a `!command` in the thread's folder. Its output can go with the next prompt."""

import asyncio
from collections.abc import Callable
from contextlib import aclosing
from dataclasses import dataclass
from functools import partial

from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from peon_tui.domain.basics import PeonError
from peon_tui.domain.draft import Chip
from peon_tui.tasks import Tasks
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.text.ansi import terminal_spans
from peon_tui.ui.text.formatting import first_line
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.rows import Row, text_of
from peon_tui.ui.text.wrap import wrap
from peon_tui.ui.widgets.pager import Pager

MAX_OUTPUT_CHARACTERS = 50_000
_REDRAW_SECONDS = 0.1


@dataclass
class _ShellRun:
    command: str
    task: "asyncio.Task[None] | None" = None
    tail: str = ""
    dropped: int = 0
    ending: str = ""
    """Empty while it runs."""

    def add(self, text: str) -> None:
        text = self.tail + text
        self.tail = text[-MAX_OUTPUT_CHARACTERS:]
        self.dropped += len(text) - len(self.tail)

    def output(self) -> str:
        note = f"[{self.dropped:,} earlier characters left out]\n" if self.dropped else ""
        return note + self.tail.rstrip("\r\n")

    def report(self) -> str:
        printed = text_of(terminal_spans(self.output(), ""))
        return f"I ran `{self.command}` ({self.ending}). It printed:\n````\n{printed}\n````"


class ShellPanel(Widget):
    """Shows a command's output. Each thread has one at most, which runs on out of sight."""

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
        self._runs: dict[str, _ShellRun] = {}
        self._shown = ""
        """The id of the thread on screen."""
        self._tasks = Tasks()
        self._redraw: asyncio.TimerHandle | None = None

    @property
    def running(self) -> bool:
        run = self._runs.get(self._shown)
        return run is not None and not run.ending

    def compose(self) -> ComposeResult:
        yield self.pager

    def switch_to(self, thread_id: str) -> None:
        self._shown = thread_id
        self._draw()

    def start(self, command: str, target: DraftTarget) -> None:
        run = self._runs[target.thread_id] = _ShellRun(command)
        run.task = self._tasks.spawn(self._run(run, target))
        self._draw()

    def stop(self) -> bool:
        run = self._runs.get(self._shown)
        return bool(self.running and run and run.task and run.task.cancel())

    def close(self) -> bool:
        """Put away the output of a command that has ended."""
        if self.running or not self._runs.pop(self._shown, None):
            return False
        self._draw()
        return True

    async def stop_all(self) -> None:
        await self._tasks.cancel()

    def on_pager_scrolled(self, event: Pager.Scrolled) -> None:
        event.stop()
        if run := self._runs.get(self._shown):
            state = f"{run.ending} · esc to close" if run.ending else "running · esc to stop"
            self.border_subtitle = Content(" · ".join(filter(None, [self.pager.position, state])))

    async def _run(self, run: _ShellRun, target: DraftTarget) -> None:
        def on_output(text: str) -> None:
            run.add(text)
            if self._redraw is None:
                self._redraw = asyncio.get_running_loop().call_later(_REDRAW_SECONDS, self._draw)

        try:
            async with aclosing(target.api.files.run_shell(target.setup.cwd, run.command)) as shell:
                async for output in shell:
                    if isinstance(output, str):
                        on_output(output)
                    else:
                        run.ending = f"exit status {output}"
        except (OSError, PeonError) as error:
            run.add(str(error))
            run.ending = "not started"
        else:
            self._on_output(target, Chip.output(run.command, run.report()))
        finally:
            run.ending = run.ending or "stopped"
            self._draw()

    def _draw(self) -> None:
        if self._redraw:
            self._redraw.cancel()
            self._redraw = None
        run = self._runs.get(self._shown)
        self.display = run is not None
        if run and self.is_attached:
            self.border_title = Content(f"$ {first_line(run.command)}")
            blocks = [partial(_rows, line) for line in run.output().split("\n")]
            self.pager.show(blocks, in_view=len(blocks) - 1)


def _rows(line: str, width: int, _: FrameBudget) -> list[Row]:
    return wrap(terminal_spans(line, ""), width)
