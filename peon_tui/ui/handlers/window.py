"""The window itself: its panes, looks and dialogs, and leaving it."""

from datetime import date

from textual.widget import Widget

from peon_tui.domain.basics import PeonError
from peon_tui.ui.actions.table import ACTIONS, TOPICS
from peon_tui.ui.app import PeonApp
from peon_tui.ui.dialogs.dialog import InputDialog
from peon_tui.ui.dialogs.help import HelpDialog
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item, Picker
from peon_tui.ui.dialogs.themes import ThemePicker
from peon_tui.ui.dialogs.usage import UsageDialog, heaviest_threads
from peon_tui.ui.handlers import background_commands
from peon_tui.ui.handlers.threads import pick_thread, visible_thread
from peon_tui.ui.launch import Exit
from peon_tui.ui.pane.grid import MAX_PANES
from peon_tui.ui.terminal import driver
from peon_tui.ui.text import formatting
from peon_tui.ui.themes import remember_theme
from peon_tui.ui.widgets.bar import MUTED, dotted, styled
from peon_tui.ui.widgets.status_badge import title_of

_NEW = "new"


async def palette(app: PeonApp, argument: str) -> None:
    items = [
        Item(
            action.id,
            styled(action.title),
            dotted(
                [styled(app.keymap.spelt(action.id), "$text-primary"), styled(action.usage, MUTED)]
            ),
        )
        for topic in sorted(TOPICS, key=lambda topic: topic.local)
        for action in topic.actions
        if action.id != "palette"
    ]
    if action_id := await app.ask(Picker("Commands", items, verb="run")):
        action = ACTIONS[action_id]
        if not action.needs_argument:
            app.perform(action_id)
        elif typed := await app.ask(InputDialog(action.usage)):
            app.perform(action_id, typed)


async def help(app: PeonApp, argument: str) -> None:
    await app.ask(HelpDialog(app.keymap))


async def focus_next(app: PeonApp, argument: str) -> None:
    """Through the composers, then the active pane's transcript, then the sidebar."""
    window, pane = app.window, app.pane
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


async def focus_transcript(app: PeonApp, argument: str) -> None:
    visible_thread(app)
    app.window.set_focus(app.pane.transcript)


async def split(app: PeonApp, argument: str) -> None:
    if len(app.window.grid.panes) >= MAX_PANES:
        close = app.keymap.label("close_pane")
        raise PeonError(f"{MAX_PANES} panes is the most. {close} closes this one.")
    # New threads of one project share a draft, so two would fight over it.
    one_is_new = any(pane.thread is None for pane in app.window.grid.panes)
    new = [] if one_is_new else [Item(_NEW, styled("+ New thread"))]
    if chosen := await pick_thread(app, "Show beside this thread", *new):
        await app.pane_controller.add_pane(app.new_pane(), None if chosen == _NEW else chosen)


async def close_pane(app: PeonApp, argument: str) -> None:
    if len(app.window.grid.panes) == 1:
        raise PeonError(f"This is the only pane. {app.keymap.label('quit')} quits.")
    await app.pane_controller.close_thread_in(app.pane)


async def toggle_sidebar(app: PeonApp, argument: str) -> None:
    app.window.toggle_sidebar()


async def theme(app: PeonApp, argument: str) -> None:
    before, themes = app.theme, app.available_themes
    if argument and argument not in themes:
        raise PeonError(f'There is no theme "{argument}". /theme lists them.')
    app.theme = argument or await app.ask(ThemePicker(themes, before)) or before
    try:
        remember_theme(app.config.paths, app.theme)
    except OSError as error:
        raise PeonError(f"The theme will last only until you quit: {error}") from error


async def usage(app: PeonApp, argument: str) -> None:
    records = await app.core.store.usage()
    threads = {id: await app.core.engine.thread(id) for id in heaviest_threads(records)}
    titles = {id: title_of(thread) if thread else "Deleted" for id, thread in threads.items()}
    await app.ask(UsageDialog(records, titles, date.today()))


async def suspend(app: PeonApp, argument: str) -> None:
    await driver.suspend(app)


async def quit(app: PeonApp, argument: str) -> None:
    if any(screen.has_class("quitting") for screen in app.screen_stack):
        return
    background: bool | None = True
    if app.ready.is_set() and (question := _still_running(app)):
        background = await app.ask(question.add_class("quitting"))
    if background is not None:
        for pane in app.window.grid.panes:
            await pane.input.save()
        app.exit(Exit(background=background))


def _still_running(app: PeonApp) -> ChoiceDialog[bool] | None:
    owned = app.core.engine.owned
    turns = [title_of(thread) for thread in owned if thread.stoppable]
    listing = [
        *formatting.bulleted("Still running:", turns),
        *background_commands.warning_lines(*owned),
    ]
    if not listing:
        return None
    answers = [Item(False, styled("Stop the work and quit"))]
    if turns:
        later = styled("run peon again to watch", MUTED)
        answers.insert(0, Item(True, styled("Quit, and work on in the background"), later))
    return ChoiceDialog("Quit?", "\n".join(listing), answers)
