"""What Claude Code or Codex does in its own way: retries, worktrees, commands and secrets."""

import pytest

from peon_tui.domain.messages import AssistantText, Notice, ToolCall
from peon_tui.domain.requests import Answer
from peon_tui.domain.rules.entry_projector import WITHDRAWN
from tests.agents.stub import BreakOff, Call, Say

claude = pytest.mark.parametrize("agent", ["claude"])
codex = pytest.mark.parametrize("agent", ["codex"])
both = pytest.mark.parametrize("agent", ["claude", "codex"])


@claude
async def test_an_attempt_that_breaks_off_is_withdrawn(peon, model):
    model.script([Say("First try"), BreakOff(overloaded=True)], Say("Second try."))
    await peon.turn("Overload")
    model.script([Say("This stands."), Say("This does"), BreakOff()], Say("This too."))
    await peon.turn("Drop")

    replies = [reply.text for reply in peon.messages(AssistantText)]
    assert replies == ["Second try.", "This stands.", "This too."]
    assert [(notice.text, notice.detail) for notice in peon.messages(Notice)] == [
        (WITHDRAWN, "First try"),
        (WITHDRAWN, "This does"),
    ]
    await peon.turn("say Done")
    assert model.requests[-1].said == replies


@claude
async def test_claude_gets_no_worktree_of_its_own(peon, model, sandbox):
    apart = {"description": "Help", "prompt": "say Hi", "isolation": "worktree"}
    model.script(Call("EnterWorktree", {"name": "apart"}), Call("Agent", apart), Say("Done."))

    await peon.turn("Work apart", mode="full")

    calls = [entry for entry in peon.entries if isinstance(entry.message, ToolCall)]
    assert [call.result.failed for call in calls] == [True, True]
    assert "EnterWorktree" not in model.requests[0].tools
    assert len(sandbox.git("worktree", "list").splitlines()) == 1


@both
async def test_a_command_of_the_agents_own_app_says_what_to_use(peon, model):
    particular = ("/add-dir ..", "additionalDirectories") if peon.agent == "claude" else None
    advice = [
        ("/status", "/usage"),
        ("/permissions", "/mode"),
        particular or ("/goal x", "/own-app"),
    ]
    for command, instead in advice:
        await peon.turn(command)
        assert instead in peon.messages(Notice)[-1].text

    assert model.requests == []
    await peon.turn("say Hello")
    assert peon.reply == "Hello"


@both
async def test_fast_mode_is_turned_on_and_off(peon, model):
    async def is_fast_after(command):
        await peon.turn(command)
        await peon.turn("say Hello")
        body = model.requests[-1].body
        return body.get("speed") == "fast" or body.get("service_tier") == "priority"

    assert await is_fast_after("/fast"), str(peon)
    assert not await is_fast_after("/fast")
    assert len(model.requests) == 2

    assert await is_fast_after("/fast on")
    await peon.restart()
    # Codex keeps it with the session, and Claude Code only with the process.
    assert await is_fast_after("/fast") == (peon.agent == "claude")


@codex
async def test_a_secret_reaches_codex_and_not_peons_files(peon, model, sandbox):
    options = [
        {"label": "None", "description": "Go without"},
        {"label": "Later", "description": ""},
    ]
    asked = {"id": "key", "header": "Key", "question": "The key?", "options": options}
    model.script(
        Call("request_user_input", {"questions": [{**asked, "isSecret": True}]}), Say("Ok")
    )
    await peon.send("Ask", mode="plan")
    request = await peon.request()
    assert request.questions[0].secret

    answer = Answer(verdict="allow", replies=(("hunter2",),))
    await peon.core.turns.answer(peon.thread.id, request.id, answer)
    await peon.until(lambda: not peon.thread.busy)

    assert "hunter2" in model.requests[-1].text
    files = [path for path in peon.core.store.folder.rglob("*") if path.is_file()]
    assert files and not any(b"hunter2" in path.read_bytes() for path in files)


@codex
async def test_a_deprecation_is_shown_once(peon, sandbox):
    config = sandbox.settings[".codex/config.toml"]
    sandbox.configure(".codex/config.toml", f"features.web_search_request = true\n{config}")
    await peon.turn("say Hello")
    await peon.restart()
    await peon.turn("say Hello")

    [notice] = peon.messages(Notice)
    assert "deprecated" in notice.text
