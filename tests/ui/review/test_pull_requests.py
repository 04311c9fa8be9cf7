"""A pull request on screen, from the draft of its description to the clean-up."""

import pytest

from peon_tui.domain.rules.loops import goal_to_offer
from tests.git.repos import Repo
from tests.github import GitHub, comment, job
from tests.landing import state, until


@pytest.fixture
def github(repo, tmp_path, monkeypatch):
    github = GitHub(tmp_path / "github").stand_in(monkeypatch)
    github.host(repo.root)
    return github


@pytest.fixture
async def thread(work, github):
    return await work("write b.txt bee", wants_worktree=True)


@pytest.fixture
async def pull(core, github, thread):
    preview = await core.pull_requests.preview_push(thread.id)
    await core.pull_requests.push(thread.id, preview, "Add a bee")
    return github.pulls[0]


async def test_the_agent_drafts_and_the_user_edits(open_app, core, github, thread, monkeypatch):
    async def draft(thread_id, kind):
        return f"Add a bee\n\nA {kind} for honey."

    monkeypatch.setattr(core.descriptions, "draft", draft)
    user = await open_app((80, 24), thread_id=thread.id)
    user.enter("/pr")
    await user.sees("Push peon/task to origin", "1 file will leave")
    await user.click("Push and open it as a draft")
    await user.sees("its title, then", "ctrl+r asks scripted for a draft")
    user.press("ctrl+r")
    await user.sees("for honey")
    user.press(*"bees: ", "enter")
    await user.sees("https://github.com/acme/app/pull/1", "PR #1 draft · no CI yet")
    [pull] = github.pulls
    assert (pull.title, pull.body) == ("bees: Add a bee", "A pull request for honey.")


async def test_one_key_sends_the_feedback_and_a_merge_offers_the_clean_up(
    open_app, github, repo, thread, pull
):
    github.set_jobs(pull, job("[b]test", "FAILURE"))
    github.logs[1], pull.comments = "assert 1 == 2", [comment("c", "Why a bee?")]
    user = await open_app((44, 24), thread_id=thread.id)
    user.enter("/pr")
    await user.sees("CI / [b]test", "1 comment from reviewer (member)", "Send the feedback")
    user.press("escape")
    await user.sees("PR #1 · CI ✗ · 1 comment · alt+i to fix")
    user.press("alt+i")
    await user.no_longer_sees("1 comment")
    await user.sees("PR #1 · CI ✗")

    github.squash(pull, repo.root)
    user.enter("/pr")
    await user.click("Remove the worktree")
    await user.until(lambda: not Repo(thread.cwd).root.exists())
    await user.sees("PR #1 merged")


async def test_a_refused_push_offers_the_reviewers_commits(open_app, core, github, thread, pull):
    Repo(thread.cwd).commit({"d.txt": "dee\n"})
    await core.pull_requests.refresh(thread.id)
    user = await open_app((80, 24), thread_id=thread.id)
    user.enter("/pr")
    await user.click("after a preview")
    await user.sees("Push to pull request #1")
    github.push_as_reviewer(pull, "c.txt", "sea\n")
    user.press("enter")
    await user.sees("someone else has pushed 1 commit", "Touch up c.txt (Reviewer)")
    user.press("enter")
    await user.sees("Push to pull request #1", "Merge origin/peon/task")
    user.press("enter")
    await user.until(lambda: github.tip(pull) == Repo(thread.cwd).git("rev-parse", "HEAD"))


async def test_following_ends_at_the_merge_and_is_not_offered_again(
    open_app, core, github, repo, thread, pull
):
    user = await open_app((44, 24), thread_id=thread.id)
    user.enter("/follow")
    await user.click("Follow it")
    await until(core, thread.id, lambda now: now.looping)
    github.squash(pull, repo.root)
    await core.pull_requests.refresh(thread.id)
    await user.sees("The work has landed.")

    goal = goal_to_offer(await state(core, thread.id), "")
    assert (goal.follow, goal.check) == (False, "")
