"""Short ways to drive a core and to read what it stored."""

from peon_tui.domain.basics import new_id
from peon_tui.domain.commands import CreateThread, StartTurn
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Setup


async def start_thread(core, project, text="Fix it", **setup):
    """Create a thread, with its first turn unless `text` is None, and return its id."""
    setup = Setup(**{"project": str(project), "cwd": str(project), "agent": "scripted", **setup})
    prompt = None if text is None else Prompt(text=text)
    await core.engine.dispatch(CreateThread(thread_id=(id := new_id()), setup=setup, prompt=prompt))
    return id


async def send(core, thread_id, text):
    await core.engine.dispatch(StartTurn(thread_id=thread_id, prompt=Prompt(text=text)))


async def at_rest(core, thread_id):
    return await core.engine.wait_until(thread_id, lambda thread: not thread.busy)


async def said(core, thread_id, kind="AssistantText"):
    """The text of each stored message of that kind."""
    entries = await core.store.entries(thread_id)
    return [entry.message.text for entry in entries if entry.message.type == kind]


async def stored(core):
    """All that the projections hold."""
    threads = sorted(await core.store.threads(), key=lambda thread: thread.id)
    return [(t, await core.store.entries(t.id)) for t in threads], await core.store.usage()


async def replayed(core):
    await core.store.rebuild_projections()
    return await stored(core)
