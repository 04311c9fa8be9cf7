"""Handlers for the window itself: its panes, its theme, help, and quitting."""

from datetime import date

from textual.widget import Widget

from peon_tui.domain.basics import PeonError
from peon_tui.domain.shell_runs import ShellRun
from peon_tui.domain.state import Thread
from peon_tui.ui.actions.table import ACTIONS, TOPICS
from peon_tui.ui.dialogs.confirmations import (
    background_lines,
    shell_run_lines,
)
from peon_tui.ui.dialogs.dialog import InputDialog
from peon_tui.ui.dialogs.help import HelpDialog
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item, Picker
from peon_tui.ui.dialogs.preview import PreviewDialog
from peon_tui.ui.dialogs.themes import ThemePicker
from peon_tui.ui.dialogs.usage import UsageDialog, heaviest_threads
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.threads import pick_thread
from peon_tui.ui.pane.grid import MAX_PANES
from peon_tui.ui.terminal import driver
from peon_tui.ui.text import formatting
from peon_tui.ui.themes import remember_theme
from peon_tui.ui.widgets.bar import MUTED, dotted, styled
from peon_tui.ui.widgets.pager import text_blocks
from peon_tui.ui.widgets.status_badge import title_of

_NEW = "new"


async def palette(ctx: ActionContext, argument: str) -> None:
    items = [
        Item(
            action.id,
            styled(action.title),
            dotted(
                [styled(ctx.keymap.spelt(action.id), "$text-primary"), styled(action.usage, MUTED)]
            ),
        )
        for topic in sorted(TOPICS, key=lambda topic: topic.local)
        for action in topic.actions
        if action.id != "palette"
    ]
    if action_id := await ctx.ask(Picker("Commands", items, verb="run")):
        action = ACTIONS[action_id]
        if not action.needs_argument:
            ctx.window.perform(action_id)
        elif typed := await ctx.ask(InputDialog(action.usage)):
            ctx.window.perform(action_id, typed)


async def help(ctx: ActionContext, argument: str) -> None:
    await ctx.ask(HelpDialog(ctx.keymap))


async def focus_next(ctx: ActionContext, argument: str) -> None:
    """Move the focus through the composers, the active pane's transcript and the sidebar."""
    window, pane = ctx.window, ctx.pane
    if pane.input.focus_request():
        return
    panes = window.grid.panes
    asides: list[Widget] = [part for part in (pane.transcript, window.sidebar) if part.display]
    if window.focused in asides:
        asides = asides[asides.index(window.focused) + 1 :]
    elif pane is not panes[-1]:
        window.grid.activate(panes[panes.index(pane) + 1])
        return
    if asides:
        window.set_focus(asides[0])
    else:
        window.grid.activate(panes[0])


async def focus_transcript(ctx: ActionContext, argument: str) -> None:
    ctx.visible_thread()
    ctx.window.set_focus(ctx.pane.transcript)


async def split(ctx: ActionContext, argument: str) -> None:
    if len(ctx.window.grid.panes) >= MAX_PANES:
        close = ctx.keymap.label("close_pane")
        raise PeonError(f"{MAX_PANES} panes is the most. {close} closes this one.")
    # New threads of one project share a draft, so two would fight over it.
    one_is_new = any(pane.thread is None for pane in ctx.window.grid.panes)
    new = [] if one_is_new else [Item(_NEW, styled("+ New thread"))]
    if chosen := await pick_thread(ctx, "Show beside this thread", *new):
        await ctx.panes.add_pane(None if chosen == _NEW else chosen)


async def close_pane(ctx: ActionContext, argument: str) -> None:
    if len(ctx.window.grid.panes) == 1:
        raise PeonError(f"This is the only pane. {ctx.keymap.label('quit')} quits.")
    await ctx.panes.close_thread_in(ctx.pane)


async def toggle_sidebar(ctx: ActionContext, argument: str) -> None:
    ctx.window.toggle_sidebar()


async def theme(ctx: ActionContext, argument: str) -> None:
    before, themes = ctx.window.app.theme, ctx.window.app.available_themes
    if argument and argument not in themes:
        raise PeonError(f'There is no theme "{argument}". /theme lists them.')
    ctx.window.app.theme = argument or await ctx.ask(ThemePicker(themes, before)) or before
    try:
        remember_theme(ctx.config.paths, ctx.window.app.theme)
    except OSError as error:
        raise PeonError(f"The theme will last only until you quit: {error}") from error


async def usage(ctx: ActionContext, argument: str) -> None:
    records = await ctx.api.usage.daily()
    threads = {id: await ctx.api.threads.get(id) for id in heaviest_threads(records)}
    titles = {id: title_of(thread) if thread else "Deleted" for id, thread in threads.items()}
    await ctx.ask(UsageDialog(records, titles, date.today(), await ctx.api.usage.limits()))


async def suspend(ctx: ActionContext, argument: str) -> None:
    await driver.suspend(ctx.window.app)


async def messages(ctx: ActionContext, argument: str) -> None:
    latest = [text_blocks(message) for message in reversed(ctx.window.messages)]
    sections = latest or [text_blocks("There have been none.")]
    await ctx.ask(PreviewDialog("Latest messages", sections, [Item(True, styled("Close"))]))


async def quit(ctx: ActionContext, argument: str) -> None:
    if any(screen.has_class("quitting") for screen in ctx.window.app.screen_stack):
        return
    background: bool | None = True
    serving = [output.run for output in ctx.cache.shell_outputs.running if output.run]
    if question := _still_running(owned := await ctx.api.host.owned_threads(), serving):
        background = await ctx.ask(question.add_class("quitting"))
    for thread in owned if background is False else ():
        if thread.looping:  # or the next window would take it up
            await ctx.api.turns.interrupt(thread.id)
    if background is not None:
        await ctx.window.quit(background=background)


def _still_running(owned: list[Thread], serving: list[ShellRun]) -> ChoiceDialog[bool] | None:
    turns = [title_of(thread) for thread in owned if thread.stoppable or thread.looping]
    listing = [
        *formatting.bulleted("Still running:", turns),
        *background_lines(*owned),
        *shell_run_lines(serving),
    ]
    if not listing:
        return None
    answers = [Item(False, styled("Stop the work and quit"))]
    if turns:
        later = styled("run peon again to watch", MUTED)
        answers.insert(0, Item(True, styled("Quit, and work on in the background"), later))
    return ChoiceDialog("Quit?", "\n".join(listing), answers)
