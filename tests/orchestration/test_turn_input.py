"""What an agent is told ahead of a prompt, and the folders in which it may start."""

import re

import pytest

from peon_tui.domain import commands as cmd
from peon_tui.domain import provider_events as pe
from peon_tui.domain.state import Settings
from peon_tui.orchestration.notices import notice_for
from peon_tui.providers.adapter import SessionLost
from tests.driving import at_rest, said, send, start_thread


async def test_a_lost_session_is_replaced_by_a_hand_over(core, project, adapter):
    thread_id = await start_thread(core, project, "Remember the heron")
    reply = [pe.SessionReached(session_id="old"), pe.TextDelta(text="Noted"), pe.TurnComplete()]
    adapter.feed(thread_id, *reply)
    await at_rest(core, thread_id)

    adapter.feed(thread_id, SessionLost("gone"), pe.TurnComplete())
    await send(core, thread_id, "Which bird?")
    await at_rest(core, thread_id)

    [_, [resumed], [fresh]] = adapter.made("start_session")
    assert (resumed.session.id, resumed.prompt.text) == ("old", "Which bird?")
    assert fresh.session is None
    assert "User: Remember the heron\nscripted: Noted" in fresh.prompt.text
    assert fresh.prompt.text.endswith("\n\nWhich bird?")
    assert await said(core, thread_id, "Notice") == [
        "scripted cannot resume its session, so it starts a new one.",
        "Handed 1 earlier turn over to scripted.",
    ]


@pytest.mark.parametrize("between", ["a command", "work of its own"])
async def test_a_turn_that_cannot_brief_the_agent_leaves_that_to_the_next(
    core, project, adapter, between
):
    async def turn(text, agent):
        update = cmd.UpdateThread(thread_id=thread_id, settings=Settings(agent=agent))
        await core.engine.dispatch(update)
        reply = pe.TextDelta(text=f"Answer to {text}")
        adapter.feed(thread_id, pe.SessionReached(session_id=agent), reply, pe.TurnComplete())
        if text:
            await send(core, thread_id, text)
        else:
            woke = cmd.IngestProviderEvent(thread_id=thread_id, turn=None, event=pe.Woke())
            await core.engine.dispatch(woke)
        await at_rest(core, thread_id)
        return (prompt := adapter.made("start_session")[-1][0].prompt) and prompt.text

    thread_id = await start_thread(core, project, None)
    await turn("Known", "one")
    await turn("Missed", "other")
    await core.engine.dispatch(notice_for(thread_id, "The user undid it.", for_agent=True))
    typed = "/review" if between == "a command" else None

    assert await turn(typed, "one") == typed
    briefed = await turn("Go on", "one")

    assert re.findall("Answer to .*|The user .*", briefed) == [
        "Answer to Missed",
        "The user undid it.",
    ]
    assert await turn("And on", "one") == "And on"


async def test_what_the_agent_cleared_from_its_context_is_not_handed_back(core, project, adapter):
    thread_id = await start_thread(core, project, None)
    for text, session_id in [("Old", "first"), ("/clear", "second"), ("New", "second")]:
        adapter.feed(thread_id, pe.SessionReached(session_id=session_id), pe.TurnComplete())
        await send(core, thread_id, text)
        await at_rest(core, thread_id)

    assert adapter.made("start_session")[-1][0].prompt.text == "New"


async def test_no_agent_starts_in_an_untrusted_folder(core, adapter, tmp_path):
    thread = await at_rest(core, await start_thread(core, tmp_path))

    assert f"peon trust {tmp_path}" in thread.status.message
    assert adapter.made("start_session") == []


async def test_a_missing_folder_is_named_and_the_thread_can_move(core, project, adapter):
    thread_id = await start_thread(core, project, cwd=str(project / "gone"))
    status = (await at_rest(core, thread_id)).status
    assert status.kind == "folder"
    assert str(project / "gone") in status.message

    settings = Settings(cwd=str(project))
    await core.engine.dispatch(cmd.UpdateThread(thread_id=thread_id, settings=settings))
    await send(core, thread_id, "Again")

    [config] = await adapter.called("start_session")
    assert (config.cwd, config.prompt.text) == (str(project), "Again")
