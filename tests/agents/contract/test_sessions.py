"""The model remembers what the thread holds, across turns, restarts, rewinds and agents."""

import shutil

import pytest

from peon_tui.domain.commands import RewindThread
from peon_tui.domain.messages import AssistantText, Notice
from peon_tui.domain.rules.projector import sessions_after
from tests.agents.stub import Gate, Say, Usage
from tests.agents.stub.server import SIDE_REPLY

SESSION_FOLDERS = {
    "claude": ".claude/projects",
    "codex": ".codex/sessions",
    "opencode": ".local/share/opencode",
    "gemini": ".gemini/tmp",
}


async def test_a_thread_stays_warm_then_resumes_and_counts_its_usage_once(peon, model):
    model.script(*([Say(f"Answer {n}."), Usage(input=1000 * n, output=n)] for n in (1, 2, 3)))
    await peon.turn("Question 1")
    warm = peon.agent_process()
    await peon.turn("Question 2")
    assert peon.agent_process() == warm
    session = peon.thread.sessions[peon.agent].id

    await peon.restart()
    assert not warm.is_running()
    await peon.turn("Question 3")

    assert peon.thread.sessions[peon.agent].id == session
    assert model.requests[-1].said == ["Answer 1.", "Answer 2."]
    assert [reply.text for reply in peon.messages(AssistantText)] == [
        f"Answer {n}." for n in (1, 2, 3)
    ]
    capabilities = (await peon.profile()).capabilities
    spent = [summary.usage for summary in peon.summaries]
    if capabilities.tokens:
        assert [(usage.input, usage.output) for usage in spent] == [(1000, 1), (2000, 2), (3000, 3)]
        assert peon.thread.usage.tokens == 6006
    if context := peon.thread.context:
        assert 3000 <= context.used <= 3003 < context.size
    if capabilities.cost:
        first = spent[0].cost
        assert first > 0
        assert [usage.cost for usage in spent] == pytest.approx([first, 2 * first, 3 * first])
        assert peon.thread.usage.cost == pytest.approx(6 * first)


async def test_a_killed_agent_fails_its_turn_and_the_next_prompt_works(peon, model):
    model.script(Say("Remember the walrus."), Say("Half of it.\n\n", Gate()), Say("Back."))
    await peon.turn("First")
    await peon.send("Second")
    await peon.during_turn(lambda: "Half of it." in peon.reply)

    peon.agent_process().kill()
    await peon.finish("failed")
    assert "signal 9" in peon.thread.status.message
    await peon.turn("Third")

    assert peon.reply == "Back."
    assert "Remember the walrus." in model.requests[-1].text


async def test_a_session_that_the_agent_has_lost_is_handed_over(peon, model, sandbox):
    model.script(Say("Remember the walrus."), Say("I do."))
    await peon.turn("First")
    notices = peon.messages(Notice)

    await peon.stop()
    shutil.rmtree(sandbox.home / SESSION_FOLDERS[peon.agent])
    await peon.start()
    await peon.turn("Second")

    assert peon.reply == "I do."
    assert "Remember the walrus." in model.requests[-1].prompt
    assert peon.messages(Notice) != notices


async def test_the_model_no_longer_sees_a_rewound_turn(peon, model):
    model.script(Say("Kept answer."), Say("Dropped answer."), Say("New answer."))
    await peon.turn("Kept question")
    size = peon.thread.size
    await peon.turn("Dropped question")

    await peon.order(RewindThread, size=size, sessions=sessions_after(peon.summaries[:1]))
    await peon.turn("New question")

    seen = model.requests[-1].text
    assert "Kept question" in seen
    assert "Kept answer." in seen
    assert "Dropped" not in seen


@pytest.mark.needs("compaction")
async def test_compaction_replaces_the_history_with_a_summary(peon, model):
    model.script(Say("A long-winded answer."), Say("Another."))
    await peon.turn("First")
    await peon.turn("Second")

    model.script(Say(SIDE_REPLY))
    await peon.turn("/compact")
    model.clear_script()
    await peon.turn("Third")

    assert SIDE_REPLY in model.requests[-1].text
    assert "A long-winded answer." not in model.requests[-1].text


@pytest.mark.parametrize("agent", ["claude"])
async def test_each_agent_that_takes_over_is_told_what_it_missed(peon, model):
    model.script(Say("Claude says apple."), Say("Codex says banana."), Say("Claude says cherry."))

    await peon.turn("Question 1")
    await peon.turn("Question 2", agent="codex")
    await peon.turn("Question 3", agent="claude")

    _, codex, claude = model.requests
    assert (codex.api, claude.api) == ("responses", "anthropic")
    assert all(text in codex.prompt for text in ("Question 1", "Claude says apple.", "Question 2"))
    assert all(text in claude.prompt for text in ("Question 2", "Codex says banana.", "Question 3"))
    assert claude.said == ["Claude says apple."]
    assert "apple" not in claude.prompt
