"""A second opinion, shown beside the thread that it is about."""

from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import Thread
from peon_tui.orchestration.opinions import Opinions
from peon_tui.providers.presets import choose_agent
from peon_tui.ui.app import PeonApp
from peon_tui.ui.bar import MUTED, piece
from peon_tui.ui.handlers.threads import visible_thread
from peon_tui.ui.pane.grid import MAX_PANES
from peon_tui.ui.screens.picker import Item, Picker


async def second_opinion(app: PeonApp, argument: str) -> None:
    author = visible_thread(app)
    agent = choose_agent(app.config, argument).name if argument else await _reviewer(app, author)
    if not agent:
        return
    reviewer_id = await Opinions(app.core).ask(author.id, agent)
    if len(app.window.grid.panes) < MAX_PANES:
        await app.workbench.add_pane(app.new_pane(), reviewer_id)
    else:
        await app.workbench.open(reviewer_id)


async def send_findings(app: PeonApp, argument: str) -> None:
    """From the reviewer's thread, or from the author's for its latest review."""
    thread = visible_thread(app)
    reviews = (
        [thread] if thread.reviews else [t for t in app.roster.listed if t.reviews == thread.id]
    )
    if not reviews:
        raise PeonError(f"There is no review. {app.keymap.label('second_opinion')} asks for one.")
    reviewer = max(reviews, key=lambda review: review.created_at)
    await Opinions(app.core).send_findings(reviewer.id)
    if (pane := app.workbench.pane_of(reviewer.id)) and app.workbench.pane_of(reviewer.reviews):
        await app.workbench.vacate(pane)
    await app.workbench.open(reviewer.reviews)


async def _reviewer(app: PeonApp, author: Thread) -> str | None:
    able = await Opinions(app.core).reviewers(author.project)
    others = [agent for agent in able if agent != author.agent]
    if len(others) == 1:
        return others[0]
    if not able:
        raise PeonError("A review needs an agent with a read-only plan mode, and none has one.")
    items = [Item(agent, piece(agent)) for agent in others]
    if author.agent in able:
        items.append(Item(author.agent, piece(author.agent), piece("the author, afresh", MUTED)))
    return await app.ask(Picker("Second opinion from", items))
