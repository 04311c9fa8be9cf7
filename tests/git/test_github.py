"""What peon makes of GitHub's answers, and of remotes' addresses."""

import pytest

from peon_tui.git.github.gh import GhError
from peon_tui.git.github.opening import link_for
from peon_tui.git.github.reading import read_pull_request
from tests.github import DirectGh, GitHub, comment, discussion, job, workflow_run


@pytest.fixture
def github(tmp_path):
    github = GitHub(tmp_path / "github")
    github.create("topic", "Title", "").head = "abc"
    return github


async def read(github, **fields):
    vars(pull := github.pulls[0]).update(fields)
    return (await read_pull_request(DirectGh(github), pull.url)).status


def suite(status, conclusion=None, run=None):
    return {"status": status, "conclusion": conclusion, "workflowRun": run}


def context(state):
    fields = {"context": "ci/other", "targetUrl": None, "description": None}
    return {"__typename": "StatusContext", "state": state, **fields}


@pytest.mark.parametrize(
    ("jobs", "suites", "verdict"),
    [
        ([], [], "none"),
        ([job("a", "SKIPPED"), job("b", "NEUTRAL")], [], "none"),
        ([job("a"), job("b", "SKIPPED"), context("SUCCESS")], [], "passed"),
        ([job("a"), job("b", None)], [], "pending"),
        ([job("a"), context("EXPECTED")], [], "pending"),
        ([job("a"), context("ERROR")], [], "failed"),
        ([job("a", "CANCELLED"), job("b", None)], [], "failed"),
        ([job("a", "A_NEW_WORD")], [], "failed"),
        ([job("a", id=2), job("a", "FAILURE", id=1)], [], "passed"),
        ([job("a", "FAILURE", id=2), job("a", id=1)], [], "failed"),
        ([job("a")], [suite("QUEUED")], "passed"),
        ([job("a")], [suite("QUEUED", run=workflow_run("Slow"))], "pending"),
        ([job("a")], [suite("COMPLETED", "ACTION_REQUIRED", workflow_run("Held"))], "pending"),
        ([job("a")], [suite("COMPLETED", "STARTUP_FAILURE", workflow_run("Bad"))], "failed"),
    ],
)
async def test_the_verdict_of_the_jobs(github, jobs, suites, verdict):
    assert (await read(github, jobs={"abc": jobs}, suites=suites)).ci == verdict


async def test_only_open_comments_count(github):
    status = await read(
        github,
        reviews=[
            comment("overtaken", "No", state="CHANGES_REQUESTED"),
            comment("praise", "Good now", state="APPROVED"),
            comment("review", "No", "other", state="CHANGES_REQUESTED"),
            comment("unpublished", "Hm", state="PENDING"),
            comment("empty", "", state="COMMENTED"),
        ],
        threads=[
            discussion("1", comment("resolved", "Typo"), resolved=True),
            discussion("2", comment("inline", "Typo", author=None), line=None),
        ],
        comments=[comment("hidden", "Spam") | {"isMinimized": True}, comment("plain", "Hm")],
    )
    assert [each.id for each in status.comments] == ["review", "inline", "plain"]
    assert (status.review, status.comments[1].author) == ("changes_requested", "ghost")


async def test_a_strangers_approval_is_no_approval(github):
    approval = comment("1", "", "stranger", "NONE", state="APPROVED")
    assert (await read(github, reviews=[approval])).review is None


async def test_pages_of_two_commits_are_not_mixed(github):
    pull, github.page_size = github.pulls[0], 1
    pull.jobs = {"abc": [job("a"), job("b", "FAILURE")], "def": [job("a"), job("b")]}
    with pytest.raises(GhError, match="pushed to while"):
        await read_pull_request(DirectGh(github, lambda: setattr(pull, "head", "def")), pull.url)


async def test_an_answer_of_another_shape_is_an_error(github):
    github.refusal = 200, {}, {"data": {"repository": None}}
    with pytest.raises(GhError, match="could not be read"):
        await read(github)


@pytest.mark.parametrize(
    ("remote", "output", "link"),
    [
        ("https://me:secret@github.com/a/b.git", "", "https://github.com/a/b/pull/new/x%23y"),
        ("ssh://git@example.com:2222/a/b.git", "", "https://example.com/a/b"),
        (
            "work:a/b",
            "remote:  https://example.com/a/b/pull/new/x \n",
            "https://example.com/a/b/pull/new/x",
        ),
        ("/srv/b.git", "", ""),
    ],
)
def test_the_link_for_opening_one_by_hand(remote, output, link):
    assert link_for(remote, "x#y", output) == link
