"""A thread changes agent or is forked, and the model is told no more and no less than it should."""

import re
from pathlib import Path

import pytest

from peon_tui.domain.commands import InterruptTurn
from peon_tui.domain.messages import Notice
from tests.agents.stub import Gate, Read, Run, Say, Usage


async def test_an_agent_that_takes_over_can_read_the_full_transcript(peon, model, agent):
    model.script([Run("echo wal''rus")], [Say("Found it.")])
    await peon.turn("First", agent="codex" if agent == "claude" else "claude", mode="full")
    file = str(peon.core.config.paths.data / "attachments" / peon.thread.id / "transcript.md")

    model.script([Read(file)], [Say("Read it.")])
    await peon.turn("Second", agent=agent, mode="ask")

    assert re.search(r"is in (\S+)", model.requests[-1].prompt.split("<earlier>")[1])[1] == file
    assert "walrus" not in model.requests[-1].prompt
    assert "walrus" in model.requests[-1].results[0]


@pytest.mark.parametrize("worktree", [False, True])
async def test_a_fork_knows_the_turns_up_to_its_own_and_no_later_one(peon, model, worktree):
    model.script(Say("Kept answer."), Say("Later answer."))
    await peon.turn("Kept question")
    await peon.turn("Later question")
    original = peon.thread

    await peon.follow(await peon.core.forks.fork(original.id, 1, worktree=worktree))
    model.script([Say("Forked answer."), Usage(input=700, output=7)])
    await peon.turn("Forked question")

    request, capabilities = model.requests[-1], (await peon.profile()).capabilities
    assert "Kept question" in request.text
    assert "Later" not in request.text
    if capabilities.fork:
        assert request.said == ["Kept answer."]
        assert "Kept" not in request.prompt
    else:
        assert "Kept answer." in request.prompt
    assert peon.thread.sessions[peon.agent].id != original.sessions[peon.agent].id
    assert peon.thread.usage.tokens == (707 if capabilities.tokens else 0)

    await peon.restart()
    await peon.follow(original.id)
    await peon.turn("Back in the original")
    assert model.requests[-1].said == ["Kept answer.", "Later answer."]
    assert "Forked" not in model.requests[-1].text


async def test_a_fork_after_an_interrupted_reply_knows_what_was_asked(peon, model):
    model.script(Say("One."), Say("Half a ", Gate()))
    await peon.turn("First")
    await peon.send("Remember the heron")
    await peon.during_turn(lambda: "Half" in peon.reply)
    await peon.order(InterruptTurn)
    await peon.finish("interrupted")
    await peon.turn("Later question")

    await peon.follow(await peon.core.forks.fork(peon.thread.id, 2))
    await peon.turn("Forked question")

    assert "Remember the heron" in model.requests[-1].text
    assert "The turn did not finish: Interrupted" in model.requests[-1].prompt
    assert "Later" not in model.requests[-1].text
    assert not any("cannot resume" in notice.text for notice in peon.messages(Notice))


@pytest.mark.needs("compaction")
async def test_a_slash_command_does_not_use_up_the_hand_over(peon, model, agent):
    await peon.turn("Mine")
    await peon.turn("Remember the heron", agent="codex" if agent == "claude" else "claude")
    await peon.turn("/compact", agent=agent)

    await peon.turn("Go on")

    assert "Remember the heron" in model.requests[-1].prompt


async def test_a_thread_works_in_its_new_worktree_and_then_where_it_came_from(peon, model, project):
    await peon.turn("Remember the heron", mode="full")

    model.script([Run("touch there.txt")])
    await peon.turn("In the worktree", wants_worktree=True)
    assert Path(peon.thread.worktree.path, "there.txt").exists()
    assert not (project / "there.txt").exists()

    await peon.core.worktrees.remove(peon.thread.id, discard=True)
    model.script([Run("touch here.txt")])
    await peon.turn("Back again", mode="full")
    assert (project / "here.txt").exists()
    assert "Remember the heron" in model.requests[-1].text


async def test_an_interrupted_prompt_and_its_hand_over_are_not_forgotten(peon, model, agent):
    await peon.turn("Remember the heron", agent="codex" if agent == "claude" else "claude")
    model.script(Say("Half a ", Gate()))
    await peon.send("Refactor the parser", agent=agent)
    await peon.during_turn(lambda: "Half" in peon.reply)
    await peon.order(InterruptTurn)
    await peon.finish("interrupted")

    await peon.turn("Continue.")

    assert "Remember the heron" in model.requests[-1].text
    assert "Refactor the parser" in model.requests[-1].text
