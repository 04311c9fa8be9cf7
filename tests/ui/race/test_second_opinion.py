import pytest

from peon_tui.domain.basics import PeonError
from tests.driving import at_rest, said, send, start_thread


async def finished(core, project, text, agent="hare"):
    thread_id = await start_thread(core, project, text, agent=agent)
    await at_rest(core, thread_id)
    return thread_id


@pytest.fixture
async def author(core, project):
    await finished(core, project, "I have a plan mode", "snail")
    return await finished(core, project, "write answer.txt 41")


async def test_one_key_asks_for_a_review_and_one_more_sends_it_back(open_app, core, author):
    user = await open_app(size=(160, 40), thread_id=author)

    user.press("alt+o")
    await user.sees("Review: write answer.txt 41", "alt+g sends this to the author")
    reviewer = user.app.pane.thread
    assert (reviewer.agent, reviewer.mode) == ("snail", "plan")
    assert "\n+41\n" in (await said(core, reviewer.id, "UserText"))[0]
    await send(core, reviewer.id, "say Let me look. && tools 1 && say It should be 42.")
    await at_rest(core, reviewer.id)
    user.press("alt+g")

    await user.is_shown(author)
    told = (await said(core, author, "UserText"))[-1]
    assert told.startswith("snail reviewed your changes:\n\n```markdown\nIt should be 42.\n```")
    assert len(user.app.window.grid.panes) == 1


async def test_a_reviewers_edits_are_refused(core, project, author):
    reviewer = await core.second_opinions.ask(author, "snail")
    await send(core, reviewer, "edit answer.txt 42")
    assert (await at_rest(core, reviewer)).turns == 2
    assert (project / "answer.txt").read_text() == "41\n"


async def test_a_reviewer_leaves_a_worktree_with_its_author(core, project, author):
    await core.lifecycle.create(author)
    reviewer = await core.second_opinions.ask(author, "snail")
    await at_rest(core, reviewer)

    await core.worktrees.remove(author, discard=True)

    await send(core, reviewer, "say Still here.")
    reviewer = await at_rest(core, reviewer)
    assert (reviewer.cwd, reviewer.outcome) == (str(project), "completed")


async def test_only_an_agent_known_to_have_plan_mode_reviews(core, project, author):
    assert await core.second_opinions.reviewers(str(project)) == ["hare", "snail"]
    with pytest.raises(PeonError, match="cannot review"):
        await core.second_opinions.ask(author, "scripted")


async def test_there_must_be_changes_to_review_and_findings_to_send(core, project, author):
    with pytest.raises(PeonError, match="nothing to review"):
        await core.second_opinions.ask(await finished(core, project, "Just talk"), "snail")
    reviewer = await core.second_opinions.ask(author, "snail")
    await send(core, reviewer, "fail Out of tokens")
    await at_rest(core, reviewer)
    with pytest.raises(PeonError, match="has not finished"):
        await core.second_opinions.send_findings(reviewer)
