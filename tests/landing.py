"""Threads with work in their worktrees, for the tests of checks, merges and forecasts."""

import json

from tests.driving import at_rest, send, start_thread
from tests.git.repos import Repo


async def with_check(core, repo, check, **more):
    """Commit and trust a .peon.toml."""
    lines = (f"{name} = {json.dumps(text)}\n" for name, text in {"check": check, **more}.items())
    repo.commit({".peon.toml": "".join(lines)}, "Add the check")
    await core.projects.trust(str(repo.root))


async def working_on(core, repo, title, files):
    """Return the id of a new thread, and its worktree with those files written."""
    thread_id = await start_thread(core, repo.root, None, title=title)
    await core.lifecycle.create(thread_id)
    tree = Repo((await state(core, thread_id)).cwd)
    tree.write(files)
    return thread_id, tree


async def take_turn(core, adapter, thread_id, prompt="Go on"):
    adapter.feed(thread_id, adapter.END)
    await send(core, thread_id, prompt)
    return await at_rest(core, thread_id)


async def state(core, thread_id):
    return await core.engine.existing_thread(thread_id)


async def until(core, thread_id, condition):
    return await core.engine.wait_until(thread_id, condition)


async def printing(core, thread_id):
    """Wait until the thread's check has printed something, and so is running."""
    await until(core, thread_id, lambda t: t.checking and t.open[t.check.index].length)


def held_check(gate):
    """A check that prints, waits until `gate` exists, and then passes if there is no file `bad`."""
    return f"echo begun; until test -e {gate}; do sleep 0.02; done; test ! -e bad"
