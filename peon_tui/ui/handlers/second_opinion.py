"""A second opinion, shown beside the thread that it is about."""

from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import Thread
from peon_tui.providers.presets import choose_agent
from peon_tui.services.second_opinions import SecondOpinions
from peon_tui.ui.app import PeonApp
from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.handlers.threads import visible_thread
from peon_tui.ui.pane.grid import MAX_PANES
from peon_tui.ui.widgets.bar import MUTED, styled


async def second_opinion(app: PeonApp, argument: str) -> None:
    author = visible_thread(app)
    agent = choose_agent(app.config, argument).name if argument else await _reviewer(app, author)
    if not agent:
        return
    reviewer_id = await SecondOpinions(app.core).ask(author.id, agent)
    if len(app.window.grid.panes) < MAX_PANES:
        await app.pane_controller.add_pane(app.new_pane(), reviewer_id)
    else:
        await app.pane_controller.open(reviewer_id)


async def send_findings(app: PeonApp, argument: str) -> None:
    """From the reviewer's thread, or from the author's for its latest review."""
    thread = visible_thread(app)
    reviews = (
        [thread] if thread.reviews else [t for t in app.cache.listed if t.reviews == thread.id]
    )
    if not reviews:
        raise PeonError(f"There is no review. {app.keymap.label('second_opinion')} asks for one.")
    reviewer = max(reviews, key=lambda review: review.created_at)
    await SecondOpinions(app.core).send_findings(reviewer.id)
    if (pane := app.pane_controller.pane_of(reviewer.id)) and app.pane_controller.pane_of(
        reviewer.reviews
    ):
        await app.pane_controller.close_thread_in(pane)
    await app.pane_controller.open(reviewer.reviews)


async def _reviewer(app: PeonApp, author: Thread) -> str | None:
    able = await SecondOpinions(app.core).reviewers(author.project)
    others = [agent for agent in able if agent != author.agent]
    if len(others) == 1:
        return others[0]
    if not able:
        raise PeonError("A review needs an agent with a read-only plan mode, and none has one.")
    items = [Item(agent, styled(agent)) for agent in others]
    if author.agent in able:
        items.append(Item(author.agent, styled(author.agent), styled("the author, afresh", MUTED)))
    return await app.ask(Picker("Second opinion from", items))
