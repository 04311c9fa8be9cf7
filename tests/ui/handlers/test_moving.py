import sys
import time
from dataclasses import replace

import pytest

from peon_tui.config import AgentTable
from peon_tui.domain import provider_events as pe
from tests.driving import at_rest, said, send
from tests.past import PastConversation

LIMIT = {"kind": "rate_limit", "retry_at": time.time() + 3600}

# Stands in for Claude Code's own app, in which the user has one more turn.
OWN_APP = """
import pathlib, sys
session = sys.argv[1].removeprefix("--resume=")
with pathlib.Path.home().joinpath(f".claude/projects/-project/{session}.jsonl").open("a") as file:
    file.write(pathlib.Path("next.jsonl").read_text())
"""


@pytest.fixture
def config(config):
    """With a second agent."""
    claude = AgentTable((sys.executable, "-c", OWN_APP))
    return replace(config, agents={**config.agents, "claude": claude})


async def test_one_key_takes_a_rate_limited_prompt_to_the_other_agent(open_app, adapter, threads):
    user = await open_app(thread_id=await threads.failed("Fix the retry", **LIMIT))
    await user.sees("Rate limit", "^x to change agent")

    user.press("ctrl+x")

    [config] = await adapter.called("start_session", 2)
    assert config.agent == "claude"
    assert config.prompt.text.endswith("</earlier>\n\nFix the retry")
    await user.click("Handed 1 earlier turn over to claude.")
    await user.sees("The turn did not finish: It broke.")


async def test_a_running_turn_is_stopped_and_its_work_carried_on(open_app, adapter, threads):
    thread_id = await threads.working("Fix the retry")
    adapter.feed(thread_id, pe.SessionReached(session_id="s"), pe.TextDelta(text="Half done."))
    user = await open_app(thread_id=thread_id)
    await user.sees("Half done.")

    user.press("ctrl+x")
    await user.sees("Stop the turn, and hand over to")
    user.press("enter")

    [config] = await adapter.called("start_session", 2)
    assert "User: Fix the retry\nscripted: Half done." in config.prompt.text
    assert config.prompt.text.endswith("from where scripted left off.")


async def test_a_finished_thread_changes_agent_and_waits_for_a_prompt(open_app, adapter, threads):
    user = await open_app(thread_id=await threads.idle("Fix the retry"))

    user.press("ctrl+x", "enter")

    await user.sees("claude gets a hand-over with your next prompt.")
    assert len(adapter.made("start_session")) == 1


@pytest.fixture
async def two_turns(core, adapter, threads):
    thread_id = await threads.idle("First", pe.TextDelta(text="Apple."))
    adapter.feed(thread_id, pe.TextDelta(text="Banana."), pe.TurnComplete())
    await send(core, thread_id, "Second")
    await at_rest(core, thread_id)
    return thread_id


async def test_a_picked_turn_is_forked_to_another_agent_in_a_worktree(open_app, two_turns):
    user = await open_app(thread_id=two_turns)

    user.enter("/fork")
    await user.sees("Fork after which turn?")
    user.press("down", "enter")
    await user.sees("Fork after turn 1")
    user.enter("claude worktree")

    await user.sees("Forked from “First” after turn 1.", "Apple.", "⎇ peon/fork-first")
    assert "Banana." not in user.text()
    assert user.app.pane.thread.agent == "claude"


async def test_the_turn_under_the_cursor_is_the_one_forked(open_app, core, two_turns):
    user = await open_app(thread_id=two_turns)
    await user.sees("Banana.")

    user.press("f4")
    await user.until(lambda: user.app.pane.transcript.cursor_entry)
    user.press("home")
    await user.until(lambda: (e := user.app.pane.transcript.cursor_entry) and e.turn == 1)
    user.press("alt+k")
    await user.sees("Fork after turn 1")
    user.press("enter")

    await user.sees("Forked from")
    assert await said(core, user.app.pane.thread_id) == ["Apple."]


async def test_the_first_start_offers_an_import_and_leaves_the_keys_alone(open_app, home, project):
    PastConversation(home, project).turn("Find the walrus")
    PastConversation(home, project).turn("Broken").record("assistant", [{}])
    user = await open_app()
    await user.sees("/import brings in your 2 earlier conversations")

    user.enter("/import")
    user.press(*"My draft")

    await user.sees("Imported 1 conversation. Could not read 1 file.", "My draft")
    assert "○ Find the walrus" in user.sidebar()
    assert "earlier conversations" not in user.text()


async def test_old_imports_stay_out_of_the_sidebar_but_can_be_opened(open_app, core, home, project):
    PastConversation(home, project).turn("Long ago")
    PastConversation(home, project, at=time.time() - 60).turn("Just now")
    user = await open_app()

    assert [each async for each in core.imports.run()]

    await user.sees("Just now", "older…")
    assert "Long ago" not in user.text()
    user.press("ctrl+t")
    await user.sees("Long ago")


async def test_the_demo_imports_nothing(open_app, home, project):
    PastConversation(home, project).turn("Find the walrus")
    user = await open_app(scratch=True)

    user.enter("/import")

    await user.sees("Nothing is kept here.")
    assert "earlier conversation" not in user.text()


async def test_what_is_said_in_the_agents_own_app_comes_back(
    open_app, core, adapter, home, project
):
    past = PastConversation(home, project).turn("before")
    before = past.file.read_text()
    (project / "next.jsonl").write_text(past.turn("over there").file.read_text()[len(before) :])
    past.file.write_text(before)
    assert [each async for each in core.imports.run()]
    [thread] = await core.store.threads()
    core.agents.warm_up(thread.id, thread)
    await adapter.called("warm_up")
    user = await open_app(thread_id=thread.id)
    await user.sees("BEFORE")

    user.enter("/own-app")

    await user.sees("OVER THERE", "Brought in 1 turn from claude.")
    assert adapter.made("close")[0] == [thread.id]


async def test_an_agent_without_an_app_to_open_says_so(open_app, threads):
    user = await open_app(thread_id=await threads.idle("First"))

    user.enter("/own-app")

    await user.sees("peon cannot open a session in scripted's own app.")
