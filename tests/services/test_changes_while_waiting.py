"""Changes in a worktree that no command made, because none had started."""

import asyncio
from pathlib import Path

import pytest

from peon_tui.domain.commands import AnswerRequest
from peon_tui.domain.requests import Answer
from peon_tui.git.checkpoints.authorship import CLOCK_TICK_SECONDS
from tests.driving import at_rest, start_thread
from tests.services.test_changes import undo


@pytest.mark.parametrize("deleting", [False, True])
async def test_a_hand_edit_while_a_command_awaits_approval_is_left(real_core, project, deleting):
    core = real_core
    prompt = "run mkdir sub && ask sub/made"
    id = await start_thread(core, project, prompt, wants_worktree=True)
    thread = await core.engine.wait_until(id, lambda thread: thread.requests)
    file = Path(thread.cwd, "README.md")
    await asyncio.sleep(2 * CLOCK_TICK_SECONDS)  # so that the file's time falls within the wait
    file.unlink() if deleting else file.write_text("mine\n")
    await asyncio.sleep(2 * CLOCK_TICK_SECONDS)
    answer = Answer(verdict="allow")
    await core.engine.dispatch(
        AnswerRequest(thread_id=id, request_id=thread.requests[0].id, answer=answer)
    )
    await at_rest(core, id)

    assert list((await undo(core, id)).others) == ["README.md"]
    assert not Path(thread.cwd, "sub/made").exists()
    assert not file.exists() if deleting else file.read_text() == "mine\n"
