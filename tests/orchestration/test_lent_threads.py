import pytest

from peon_tui.domain.basics import PeonError
from tests.driving import start_thread


async def test_a_worktree_stays_while_the_agents_own_app_is_open_there(core, project):
    thread_id = await start_thread(core, project, None)
    await core.worktrees.create(thread_id)
    async with core.agents.lend(await core.folders.thread(thread_id)):
        with pytest.raises(PeonError, match="own app"):
            await core.worktrees.remove(thread_id)
