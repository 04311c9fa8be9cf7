"""While a thread's session is in the agent's own app, no peon resumes it."""

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import LendThread
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, send, start_thread


async def test_a_prompt_from_another_process_waits(core, config, adapter, project):
    thread = await core.store.thread(await start_thread(core, project, None))
    async with open_local_api(config, adapter.build) as other:
        async with core.pool.lend(thread):
            await send(other, thread.id, "From a script")
            await core.engine.wait_until(thread.id, lambda thread: thread.queue or thread.turn)
            await core.pool.retire(thread.id)

            assert (await other.store.thread(thread.id)).turns == 0
            assert not await other.engine.claim(thread.id)
            with pytest.raises(PeonError):
                await other.threads.delete(thread.id)

        [started] = await adapter.called("start_session")
        assert started.prompt.text == "From a script"
        adapter.feed(thread.id, pe.TurnComplete())
        await at_rest(core, thread.id)


async def test_a_thread_whose_lender_died_is_usable_and_keeps_its_prompt(config, adapter, project):
    async with open_local_api(config, adapter.build) as core:
        thread_id = await start_thread(core, project, None)
        assert await core.engine.claim(thread_id)
        await core.engine.dispatch(LendThread(thread_id=thread_id, lent=True))
        await send(core, thread_id, "Waiting")

    async with open_local_api(config, adapter.build) as core:
        thread = await core.store.thread(thread_id)

    assert (thread.lent, thread.queue_paused, thread.turns) == (False, True, 0)
