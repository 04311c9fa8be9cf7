"""The core of the contract, for the presets that CI leaves out. pytest finds it only by name.

These agents are slow to start, so one thread goes through all of it, on two processes.
"""

import pytest

from peon_tui.domain.commands import InterruptTurn
from peon_tui.domain.messages import AssistantText
from tests.agents.more.sandbox import shell_call, write_call
from tests.agents.stub import Call, Gate, Say

WITHOUT_PLAN_MODE = {"grok", "vibe"}


async def test_a_reply_an_approval_a_denial_an_interrupt_and_a_resume(agent, peon, model, project):
    if agent == "kimi":
        pytest.skip("It has no ask mode.")
    model.script(Say("The first answer."))
    await peon.turn("Question 1")
    assert peon.reply == "The first answer."
    session = peon.thread.sessions[agent].id
    profile = await peon.profile(lambda profile: profile.capabilities.resume)
    assert ("plan" in profile.capabilities.modes) == (agent not in WITHOUT_PLAN_MODE)
    assert profile.efforts_of("") or agent != "vibe"

    model.script(shell_call(agent, "echo 1 >> ran.txt"), Say("It ran."))
    await peon.send("Run it")
    request = await peon.request()
    assert (request.call.kind, request.call.text) == ("execute", "echo 1 >> ran.txt")
    assert not (project / "ran.txt").exists()
    await peon.answer("allow")
    await peon.finish()
    assert ((project / "ran.txt").read_text(), peon.reply) == ("1\n", "It ran.")

    model.script(shell_call(agent, "echo 1 >> ran.txt"))
    await peon.send("Run it again")
    await peon.answer("deny", message="Use the makefile instead")
    await peon.finish()
    assert (project / "ran.txt").read_text() == "1\n"
    assert any("Use the makefile instead" in request.text for request in model.requests)

    model.script(write_call(agent, made := project / "new.txt"), Say("Written."))
    await peon.send("Write it")
    assert "new.txt" in (await peon.request()).call.text and not made.exists()
    await peon.answer("allow")
    await peon.finish()
    assert made.read_text().strip() == "fresh"

    model.script(Say("Half of a reply. " * 20, gate := Gate(), "The rest."), when="Talk on")
    await peon.send("Talk on")
    await peon.during_turn(lambda: gate.reached)
    await peon.order(InterruptTurn)
    await peon.finish("interrupted")
    gate.open()

    await peon.restart()
    model.script(Say("The last answer."), when="Question 2")
    await peon.turn("Question 2")
    assert peon.thread.sessions[agent].id == session
    assert "The first answer." in next(r for r in model.requests if "Question 2" in r.text).said
    replies = [reply.text for reply in peon.messages(AssistantText)]
    assert (replies.count("The first answer."), replies[-1]) == (1, "The last answer.")
    assert "The rest." not in "".join(replies)


@pytest.mark.parametrize("agent", ["kimi"])
async def test_kimi_changes_files_only_in_full(agent, peon, model, project):
    write = write_call(agent, made := project / ".envrc")
    await peon.send("Write it")
    await peon.finish("failed")
    assert "kimi has no ask mode" in peon.thread.status.message and not model.requests

    await peon.update(mode="plan")
    model.script(write, Call("ExitPlanMode", {}), write, Say("Written."))
    await peon.send("Leave plan mode, and write it")
    await peon.finish(answering="allow")
    assert not made.exists()

    model.clear_script()
    await peon.update(mode="full")
    model.script(write, shell_call(agent, "echo 1 >> ran.txt"), Say("Written."))
    await peon.turn("Write it now")
    assert (made.read_text().strip(), (project / "ran.txt").read_text()) == ("fresh", "1\n")
