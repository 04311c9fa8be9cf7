"""Reads a pull request's state, jobs and comments from GitHub, in one request for most."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from peon_tui.domain.pull_feedback import Comment, FailedJob
from peon_tui.domain.pull_requests import CiVerdict, CommentRef, PullRequestStatus
from peon_tui.domain.safe_text import one_line, storable
from peon_tui.git.github.gh import Gh, GhError

MOST_PAGES = 30

# A list that has ended is left out of the requests for the other lists' later pages.
QUERY = """
query PeonPullRequest($owner: String!, $name: String!, $number: Int!,
  $jobs: Boolean!, $jobsAfter: String, $threads: Boolean!, $threadsAfter: String,
  $reviews: Boolean!, $reviewsAfter: String, $comments: Boolean!, $commentsAfter: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    state isDraft headRefOid mergeable reviewDecision
    commits(last: 1) { nodes { commit { oid
      checkSuites(last: 100) { nodes { status conclusion workflowRun {
        databaseId event workflow { name } } } }
      statusCheckRollup { jobs: contexts(first: 100, after: $jobsAfter) @include(if: $jobs) {
        pageInfo { hasNextPage endCursor }
        nodes { __typename
          ... on CheckRun { databaseId name status conclusion detailsUrl title
            checkSuite { app { slug } workflowRun { event workflow { name } } } }
          ... on StatusContext { context state targetUrl description } } } } } } }
    threads: reviewThreads(first: 50, after: $threadsAfter) @include(if: $threads) {
      pageInfo { hasNextPage endCursor }
      nodes { id isResolved path line
        comments(last: 100) { nodes { ...said state isMinimized } } } }
    reviews(first: 100, after: $reviewsAfter) @include(if: $reviews) {
      pageInfo { hasNextPage endCursor } nodes { ...said state isMinimized } }
    comments(first: 100, after: $commentsAfter) @include(if: $comments) {
      pageInfo { hasNextPage endCursor } nodes { ...said isMinimized } } } } }
fragment said on Comment { id body author { login } authorAssociation }
"""
_LISTS = ("jobs", "threads", "reviews", "comments")
_REVIEWS = {
    "APPROVED": "approved",
    "CHANGES_REQUESTED": "changes_requested",
    "REVIEW_REQUIRED": "required",
}
_ADDRESS = re.compile(r"https?://([\w.:-]+)/([\w.-]+)/([\w.-]+)/pull/(\d+)", re.ASCII)


@dataclass(frozen=True)
class Address:
    """The parts of a pull request's URL."""

    host: str
    owner: str
    name: str
    number: int

    @classmethod
    def of(cls, url: str) -> Self:
        if not (found := _ADDRESS.fullmatch(url)):
            raise GhError(f"{one_line(url)!r} is not the address of a pull request.")
        return cls(found[1], found[2], found[3], int(found[4]))


@dataclass(frozen=True)
class Reading:
    """A pull request as the server has it, with the texts that the log does not keep."""

    status: PullRequestStatus
    failed_jobs: Sequence[FailedJob]
    comments: Sequence[Comment]


async def read_pull_request(gh: Gh, url: str) -> Reading:
    """Read all of a pull request, or raise a `GhError`. Part of one could look like a pass."""
    try:
        return _reading(*await _pages(gh, Address.of(url)))
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        raise GhError(f"GitHub's answer about {url} could not be read.") from error


async def with_log(gh: Gh, url: str, job: FailedJob) -> FailedJob:
    """Fetch a job's log. If that fails, as once it has expired, the reason stands in for it."""
    if job.log_id is None:
        return job
    at = Address.of(url)
    request = ("api", f"repos/{at.owner}/{at.name}/actions/jobs/{job.log_id}/logs")
    request_at = (*request, f"--hostname={at.host}")
    try:
        try:
            log = await gh.run(*request_at, "--allow-escape-sequences")
        except GhError as error:
            if "unknown flag" not in str(error):
                raise
            log = await gh.run(*request_at)  # an older gh allows them unasked
    except GhError as error:
        return replace(job, log=f"[The log could not be fetched. {error}]")
    return replace(job, log=log.decode(errors="replace"))


async def _pages(gh: Gh, at: Address) -> tuple[Any, dict[str, list[Any]]]:
    """Return the last page, and the nodes of each list from all the pages."""
    nodes: dict[str, list[Any]] = {name: [] for name in _LISTS}
    cursors: dict[str, str | None] = dict.fromkeys(_LISTS)
    commits = set()
    for _ in range(MOST_PAGES):
        paging = {name: name in cursors for name in _LISTS}
        after = {f"{name}After": cursor for name, cursor in cursors.items()}
        data = await gh.graphql(
            at.host, QUERY, owner=at.owner, name=at.name, number=at.number, **paging, **after
        )
        pull = data["repository"]["pullRequest"]
        commits.add(_last_commit(pull).get("oid"))
        if len(commits) > 1:
            raise GhError("The pull request was pushed to while peon read it. Try again.")
        lists = pull | (_last_commit(pull).get("statusCheckRollup") or {"jobs": None})
        for name in list(cursors):
            page = lists[name]
            nodes[name] += filter(None, page["nodes"] if page else ())
            if page and page["pageInfo"]["hasNextPage"]:
                cursors[name] = page["pageInfo"]["endCursor"]
            else:
                del cursors[name]
        if not cursors:
            return pull, nodes
    raise GhError("The pull request has more jobs or comments than peon reads.")


def _last_commit(pull: Any) -> Any:
    return next((node["commit"] for node in pull["commits"]["nodes"]), {})


def _reading(pull: Any, nodes: dict[str, list[Any]]) -> Reading:
    commit, comments = _last_commit(pull), list(_open_comments(nodes))
    ci: CiVerdict = "pending"
    failed: list[FailedJob] = []
    # Just after a push, the list of commits can lag behind the head.
    if commit.get("oid") == pull["headRefOid"]:
        ci, failed = _verdict(nodes["jobs"], (commit["checkSuites"] or {"nodes": []})["nodes"])
    fields = {
        "state": pull["state"].lower(),
        "draft": pull["isDraft"],
        "head": pull["headRefOid"],
        "ci": ci,
        "failed_jobs": [storable(one_line(job.name)) for job in failed],
        "review": _REVIEWS.get(pull["reviewDecision"]) or _review_without_rules(nodes["reviews"]),
        "comments": [comment.ref for comment in comments],
        "conflicts": pull["mergeable"] == "CONFLICTING",
    }
    return Reading(PullRequestStatus.model_validate(fields), failed, comments)


def _verdict(jobs: list[Any], suites: list[Any]) -> tuple[CiVerdict, list[FailedJob]]:
    # A job that is run again is listed again, under a higher id.
    latest = dict(map(_job, sorted(jobs, key=lambda job: job.get("databaseId") or 0)))
    results = {result for result, _ in latest.values()}
    failed = [job for result, job in latest.values() if result == "failed"]
    # A workflow can wait, or fail to start, with no job to show for it. Other apps' suites say
    # nothing: they stay queued for ever when the app has no work to do.
    workflows = [suite for suite in suites if suite and suite["workflowRun"]]
    workflows.sort(key=lambda suite: suite["workflowRun"]["databaseId"] or 0)
    for (name, event), suite in {_workflow(suite): suite for suite in workflows}.items():
        result = _result(suite["status"], suite["conclusion"])
        if result == "pending" or suite["conclusion"] == "ACTION_REQUIRED":
            results.add("pending")
        elif result == "failed" and not any(key[:2] == (name, event) for key in latest):
            failed.append(FailedJob(name, summary="The workflow ended without running a job."))
    if failed:
        return "failed", failed
    if "pending" in results:
        return "pending", []
    return "passed" if "passed" in results else "none", []


def _job(node: Any) -> tuple[tuple[str, ...], tuple[str, FailedJob]]:
    """Return what identifies a job across its runs, its result, and how to report its failure."""
    if node["__typename"] == "StatusContext":
        waiting = node["state"] in ("PENDING", "EXPECTED")
        job = FailedJob(node["context"], node["targetUrl"] or "", node["description"] or "")
        return (job.name,), ("pending" if waiting else _result("COMPLETED", node["state"]), job)
    suite = node["checkSuite"]
    workflow, event = _workflow(suite)
    name = f"{workflow} / {node['name']}" if workflow else node["name"]
    log_id = int(node["databaseId"]) if workflow else None
    job = FailedJob(name, node["detailsUrl"] or "", node["title"] or "", log_id)
    key = workflow, event, (suite["app"] or {}).get("slug", ""), name
    return key, (_result(node["status"], node["conclusion"]), job)


def _workflow(suite: Any) -> tuple[str, str]:
    run = suite["workflowRun"]
    return (run["workflow"]["name"], run["event"]) if run else ("", "")


def _result(status: str, conclusion: str | None) -> str:
    if status != "COMPLETED" or conclusion in (None, "STALE"):
        return "pending"
    if conclusion in ("SKIPPED", "NEUTRAL"):
        return "none"
    return "passed" if conclusion == "SUCCESS" else "failed"


def _standing_reviews(reviews: list[Any]) -> dict[str, Any]:
    """Find each author's latest review that gave or withdrew a verdict."""
    verdicts = ("APPROVED", "CHANGES_REQUESTED", "DISMISSED")
    return {_author(review): review for review in reviews if review["state"] in verdicts}


def _review_without_rules(reviews: list[Any]) -> str | None:
    """GitHub gives a decision only where reviews are required. Anyone may leave a review."""
    insiders = ("OWNER", "MEMBER", "COLLABORATOR")
    standing = _standing_reviews(reviews).values()
    states = {review["state"] for review in standing if review["authorAssociation"] in insiders}
    return next((_REVIEWS[s] for s in ("CHANGES_REQUESTED", "APPROVED") if s in states), None)


def _open_comments(nodes: dict[str, list[Any]]) -> Iterator[Comment]:
    """List what is not resolved, hidden, unpublished, or overtaken by its author's approval."""
    reviews: list[Any] = []
    for review in nodes["reviews"]:
        if review["state"] == "APPROVED":
            reviews = [earlier for earlier in reviews if _author(earlier) != _author(review)]
        elif review["state"] != "DISMISSED":
            reviews.append(review)
    yield from _comments(reviews)
    for thread in nodes["threads"]:
        if not thread["isResolved"]:
            place = f"{thread['path']}:{thread['line']}" if thread["line"] else thread["path"]
            yield from _comments(thread["comments"]["nodes"], place, thread["id"])
    yield from _comments(nodes["comments"])


def _comments(nodes: list[Any], place: str = "", discussion: str = "") -> Iterator[Comment]:
    for node in filter(None, nodes):
        if node["body"].strip() and not node["isMinimized"] and node.get("state") != "PENDING":
            ref = CommentRef(
                id=node["id"], author=_author(node), association=node["authorAssociation"]
            )
            yield Comment(ref, node["body"], place, discussion)


def _author(node: Any) -> str:
    """Return the login, or GitHub's name for an account that has been deleted."""
    return str((node["author"] or {"login": "ghost"})["login"])
