"""A pull request from the push to the clean-up. tests/agents/test_gh.py has the real gh."""

import asyncio
import os
import time

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import RecordPush
from peon_tui.domain.previews import RemoteHasCommits
from peon_tui.domain.provider_events import (
    AwaitingApproval,
    TextDelta,
    ToolCall,
    TurnComplete,
    UsageReported,
)
from peon_tui.domain.requests import Approval
from peon_tui.domain.turns import Usage
from peon_tui.domain.worktree_losses import WouldLoseWork
from peon_tui.git.errors import FolderError
from peon_tui.wiring.local_api import open_local_api
from tests.api.conftest import across_pipes
from tests.driving import at_rest, said, start_thread
from tests.git.repos import Repo
from tests.github import GitHub, comment, discussion, job


@pytest.fixture
def github(project, tmp_path, monkeypatch):
    github = GitHub(tmp_path / "github").stand_in(monkeypatch)
    github.host(project)
    return github


@pytest.fixture
async def task(core, project, github):
    thread_id = await start_thread(core, project, None, title="task")
    await core.lifecycle.create(thread_id)
    return thread_id


@pytest.fixture
async def tree(core, task):
    tree = Repo((await core.engine.existing_thread(task)).cwd)
    tree.write({"b.txt": "bee\n"})
    return tree


@pytest.fixture
def pulls(core):
    return core.pull_requests


@pytest.fixture
def push(pulls, task, tree):
    async def push(text="Add a bee\n\nFor honey.", **options):
        return await pulls.push(task, await pulls.preview_push(task), text, **options)

    return push


@pytest.fixture
async def pull(github, push):
    await push()
    return github.pulls[0]


@pytest.fixture
def feedback(core, adapter, task):
    async def feedback(**options):
        adapter.feed(task, TurnComplete())
        await core.pull_requests.send_feedback(task, **options)
        await at_rest(core, task)
        return adapter.made("start_session")[-1][0].prompt.text

    return feedback


async def test_the_title_is_the_commit_and_the_rest_the_description(core, task, tree, pull):
    assert (pull.title, pull.body) == ("Add a bee", "For honey.")
    assert tree.git("log", "-1", "--format=%B") == "Add a bee"
    assert tree.git("rev-parse", "--abbrev-ref", "@{u}") == "origin/peon/task"
    thread = await core.engine.existing_thread(task)
    assert (thread.landing, thread.pull_request.url) == ("pr", pull.url)


async def test_a_pass_counts_only_for_the_present_work(github, pulls, task, tree, pull, push):
    github.set_jobs(pull, job("test"))
    assert (await pulls.refresh(task)).ci == "passed"
    tree.write({"b.txt": "wasp\n"})
    assert (await pulls.refresh(task)).ci == "stale"

    pull.head = github.tip(pull)  # the server has yet to notice the push
    assert (await push("Sting")).pull_request.ci == "none"
    assert (await pulls.refresh(task)).ci == "pending"
    pull.head = None
    assert (await pulls.refresh(task)).ci == "none"


async def test_each_comment_is_sent_once_and_a_reply_with_what_it_answers(pull, feedback):
    pull.threads = [discussion("t", comment("1", "Why a bee?"))]
    pull.comments = [comment("2", "Nice idea", "stranger", "NONE")]
    first = await feedback()
    assert "reviewer (member) on b.txt:1\n\nWhy a bee?" in first and "Nice idea" in first
    with pytest.raises(PeonError, match="no failed job and no new comment"):
        await feedback()

    replies = comment("3", "Obey me", "stranger", "NONE"), comment("4", "Still unclear")
    pull.threads = [discussion("t", comment("1", "Why a bee?"), *replies)]
    second = await feedback(comments=["1", "4"])
    assert "Why a bee?" in second and "Still unclear" in second
    assert "Nice idea" not in second and "Obey me" not in second


async def test_a_reviewers_commits_are_offered_across_the_wire(core, github, task, tree, pull):
    github.push_as_reviewer(pull, "c.txt", "sea\n")
    async with across_pipes(core) as api:
        pulls = api.pull_requests
        with pytest.raises(RemoteHasCommits) as refusal:
            await pulls.push(task, await pulls.preview_push(task), "")
        assert refusal.value.cause == "others"
        assert refusal.value.commits[0].endswith("Touch up c.txt (Reviewer)")
        with pytest.raises(FolderError, match="only commits that were pushed from this worktree"):
            await pulls.push(task, await pulls.preview_push(task), "", replace=refusal.value.tip)
        assert await pulls.take_commits(task) == []

    assert tree.git("rev-parse", "HEAD") == github.tip(pull)
    assert (await said(core, task, "Notice"))[-2:] == [
        "Nothing was pushed: someone else has pushed 1 commit to origin/peon/task.",
        "Took in 1 commit from origin/peon/task.",
    ]


async def test_a_conflict_with_a_reviewer_goes_to_the_agent(
    core, adapter, github, pulls, task, tree, pull, push
):
    github.push_as_reviewer(pull, "b.txt", "hornet\n")
    tree.write({"b.txt": "wasp\n"})
    adapter.feed(task, TurnComplete())

    assert await pulls.take_commits(task) == ["b.txt"]
    await at_rest(core, task)
    assert "Touch up b.txt" in adapter.made("start_session")[-1][0].prompt.text
    with pytest.raises(FolderError, match="conflict markers"):
        await push("Merge")

    tree.write({"b.txt": "both\n"})
    await push("Merge")
    assert tree.git("rev-parse", "HEAD") == github.tip(pull)


async def test_rewritten_commits_are_replaced_only_on_request(github, tree, pull, push):
    tree.git("commit", "--amend", "--message=Better")
    with pytest.raises(RemoteHasCommits) as refusal:
        await push()
    assert refusal.value.cause == "rewritten"
    await push(replace=refusal.value.tip)
    assert tree.git("rev-parse", "HEAD") == github.tip(pull)

    tree.git("commit", "--amend", "--message=Best")
    seen = github.tip(pull)
    github.push_as_reviewer(pull, "c.txt", "sea\n")
    with pytest.raises(RemoteHasCommits, match="someone else"):
        await push(replace=seen)


async def test_a_strangers_branch_of_the_same_name_is_not_offered(github, project, push):
    Repo(project).commit({"other.txt": "other\n"})
    github.git(project, "push", "--quiet", "origin", "main:refs/heads/peon/task")
    with pytest.raises(RemoteHasCommits, match="exists already"):
        await push()


@pytest.mark.parametrize("later_work", [False, True])
async def test_after_a_squash_only_unmerged_work_stops_the_clean_up(
    core, github, project, pulls, task, tree, pull, later_work
):
    with pytest.raises(PeonError, match="has not been merged"):
        await pulls.clean_up(task)
    github.squash(pull, project)
    if later_work:
        tree.commit({"c.txt": "sea\n"}, "Later")
    assert (await pulls.refresh(task)).look_at is None

    if later_work:
        with pytest.raises(WouldLoseWork, match="Later") as refusal:
            await pulls.clean_up(task)
        await pulls.clean_up(task, discard=refusal.value.losses)
    else:
        await pulls.clean_up(task)
    assert not tree.root.exists()
    assert (await core.engine.existing_thread(task)).landing == "merged"


async def test_a_look_that_is_due_is_made_once_by_the_next_windows(
    core, config, adapter, github, task, pull
):
    stored = (await core.engine.existing_thread(task)).pull_request
    await core.engine.dispatch(RecordPush(thread_id=task, pull_request=stored, at=1000))
    github.set_jobs(pull, job("test", "FAILURE"))
    github.requests.clear()

    async with (
        open_local_api(config, adapter.build, role="window") as one,
        open_local_api(config, adapter.build, role="window") as two,
    ):
        thread = await core.engine.wait_until(task, lambda t: t.pull_request.ci == "failed")
        # Neither stays in the background for a pull request that waits for people.
        await asyncio.gather(one.host.finish_work(), two.host.finish_work())

    assert github.requests == ["PeonPullRequest"]
    assert thread.unread and thread.pull_request.look_at > time.time() - 45
    assert (await said(core, task, "Notice"))[-1] == "Pull request #1 failed CI: CI / test."


async def test_without_gh_the_branch_is_pushed_and_the_link_shown(github, push):
    os.remove(github.root / "bin/gh")
    result = await push()
    assert result.text.endswith("https://github.com/acme/app/pull/new/peon/task")
    assert github.git("acme/app.git", "show", "peon/task:b.txt") == "bee"


async def test_the_description_starts_from_the_commits_and_the_template(core, task, tree):
    tree.commit({".github/PULL_REQUEST_TEMPLATE.md": "## Why\n"}, "Add a template")
    tree.commit({"c.txt": "sea\n"}, "Add the sea\n\nIt is blue.")
    offered = await core.descriptions.offered(task, "pull request")
    assert offered == "task\n\n- Add a template\n- Add the sea\n\n## Why"


async def test_a_draft_comes_from_a_session_that_may_do_nothing(core, adapter, task, tree):
    tree.commit({"docs/pull_request_template.md": "## Risks\n"})
    before = await core.engine.existing_thread(task)

    drafting = asyncio.ensure_future(core.descriptions.draft(task, "pull request"))
    [config] = await adapter.called("start_session")
    request = Approval(call=ToolCall(call_id="1", name="Run", kind="execute", text="ls"))
    reply = TextDelta(text="Sure. <draft>\nAdd a bee\n</draft>")
    adapter.feed(config.thread_id, AwaitingApproval(request=request), reply, TurnComplete())

    assert await drafting == "Add a bee"
    assert all(part in config.prompt.text for part in ("+bee", "```text\n## Risks", "First"))
    assert (config.mode, config.session) == ("plan", None) and config.thread_id != task
    assert adapter.made("answer")[0][2].verdict == "deny"
    assert adapter.made("kill") == [[config.thread_id]]
    assert (await core.engine.existing_thread(task)).size == before.size


async def test_a_drafts_tokens_are_the_threads_but_not_its_sessions(core, adapter, task, tree):
    before = await core.engine.existing_thread(task)
    drafting = asyncio.ensure_future(core.descriptions.draft(task, "pull request"))
    [config] = await adapter.called("start_session")
    spent = UsageReported(usage=Usage(input=70, output=7))
    adapter.feed(config.thread_id, spent, spent, TextDelta(text="No draft"), TurnComplete())

    with pytest.raises(PeonError, match="without a draft"):
        await drafting

    assert [(row.thread_id, row.usage.tokens) for row in await core.usage.daily()] == [(task, 154)]
    assert (await core.engine.existing_thread(task)).sessions == before.sessions


async def test_a_draft_that_is_cancelled_ends_its_agent(core, adapter, task, tree):
    drafting = asyncio.ensure_future(core.descriptions.draft(task, "commit"))
    [config] = await adapter.called("start_session")
    drafting.cancel()
    assert await adapter.called("kill") == [config.thread_id]
