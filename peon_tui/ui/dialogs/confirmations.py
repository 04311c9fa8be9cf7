"""Asks before what cannot be undone, and names the background commands that it would end."""

from peon_tui.domain.safe_text import one_line
from peon_tui.domain.shell_runs import ShellRun
from peon_tui.domain.state import Thread
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item
from peon_tui.ui.dialogs.preview import PreviewDialog, Section, listing
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import styled

_HEADING = "Background commands, which end {when}:"
_OWN_HEADING = "Your servers and commands, which will be stopped:"
_WITH_AGENT = "when their agent does"


async def confirm(
    ctx: DialogContext, title: str, explanation: str, doing: str, *ending: Thread
) -> bool:
    """Ask a question that Enter alone declines. The agents of `ending` would end."""
    runs = [run for thread in ending for run in thread.shell_runs]
    explanation = "\n".join([explanation, *background_lines(*ending), *shell_run_lines(runs)])
    answers = [Item(False, styled("Keep it")), Item(True, styled(doing, "$text-error"))]
    return bool(await ctx.ask(ChoiceDialog(title, explanation, answers)))


def background_lines(*threads: Thread) -> list[str]:
    """List the threads' background commands, if they have any, for the text of a question."""
    return formatting.bulleted(_HEADING.format(when=_WITH_AGENT), _commands(threads))


def shell_run_lines(runs: list[ShellRun]) -> list[str]:
    """List the user's own commands and servers, for the text of a question."""
    return formatting.bulleted(_OWN_HEADING, _own_commands(runs))


def shell_run_section(*threads: Thread) -> Section:
    """List the user's own commands and servers in the threads, for a preview."""
    runs = [run for thread in threads for run in thread.shell_runs]
    return listing(_OWN_HEADING, _own_commands(runs), "warning")


def background_section(*threads: Thread, when: str = _WITH_AGENT) -> Section:
    """List the threads' background commands, if they have any, for a preview."""
    return listing(_HEADING.format(when=when), _commands(threads), "warning")


async def confirm_ending(ctx: DialogContext, thread: Thread | None, action: str) -> bool:
    """Ask whether an action may end the thread's background commands, if it has any."""
    if not (thread and thread.background):
        return True
    answers = [
        Item(False, styled("Keep them running")),
        Item(True, styled("End them and go on", "$text-error")),
    ]
    title = f"{action}?"
    return bool(await ctx.ask(PreviewDialog(title, [background_section(thread)], answers)))


def _commands(threads: tuple[Thread, ...]) -> list[str]:
    return [one_line(command) for thread in threads for command in thread.background]


def _own_commands(runs: list[ShellRun]) -> list[str]:
    return [one_line(f"{run.command} {run.url}") for run in runs]
