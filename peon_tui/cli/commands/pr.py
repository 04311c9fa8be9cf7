"""`peon pr`: pushes a thread's worktree, and follows its pull request."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.api.descriptions import DescriptionKind
from peon_tui.cli.common import continue_in_background, print_err, print_json, print_out, with_api
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.hints import with_host
from peon_tui.cli.previews import require_consent, show, show_undeleted
from peon_tui.cli.requests import has_terminal
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.previews import PushPreview, RemoteHasCommits
from peon_tui.domain.pull_requests import PullRequest, summary_of
from peon_tui.domain.state import Thread


@with_api
async def run(args: Namespace, api: Api) -> int:
    if args.status and args.fix:
        raise ConfigError("Choose one of --status and --fix.")
    if args.describe and args.message is not None:
        raise ConfigError("Choose one of --describe and --message.")
    if args.json and not args.status:
        raise ConfigError("--json goes with --status.")
    if args.follow and (args.status or args.fix):
        raise ConfigError("--follow goes with neither --status nor --fix.")
    if args.rounds and not args.follow:
        raise ConfigError("--rounds goes with --follow.")
    thread = await api.threads.find(args.id)
    known = await api.pull_requests.find(thread.id)
    if args.status:
        return _status(await api.pull_requests.refresh(thread.id), as_json=args.json)
    if args.fix:
        await api.pull_requests.send_feedback(thread.id)
        print_out(f"Sent the failed jobs and the new comments to {thread.agent}.")
        return await _leave_to_agent(api, args, ExitCode.OK)
    if known:
        pull = await api.pull_requests.refresh(thread.id)
        if pull.status.state == "merged" and not (thread.worktree and pull.status.unpushed):
            return await _clean_up(api, thread, pull, args)
        if not pull.is_open:
            print_out(f"Pull request #{pull.number} was {pull.status.state}. This opens a new one.")
    return await _push(api, thread, args)


def _status(pull: PullRequest, *, as_json: bool) -> int:
    if as_json:
        fields = {"number": pull.number, "url": pull.url, **pull.status.model_dump(mode="json")}
        print_json(fields | {"ci": pull.ci, "problem": pull.problem or None})
    else:
        print_out(" · ".join(text for text, _ in summary_of(pull)))
        print_out(pull.url)
        show("Failed jobs:", pull.status.failed_jobs)
    if pull.problem:
        raise PeonError(pull.problem)
    return ExitCode.OK


async def _push(api: Api, thread: Thread, args: Namespace) -> int:
    preview = await api.pull_requests.preview_push(thread.id)
    kind: DescriptionKind = "commit" if preview.updates else "pull request"
    text = args.message
    if text is None and args.describe and (preview.uncommitted or not preview.updates):
        print_err(f"{thread.agent} is writing a draft…")
        text = await api.descriptions.draft(thread.id, kind)
    elif text is None:
        text = await api.descriptions.offered(thread.id, kind)
    _show(preview, text, draft=args.draft)
    question = "Push, and later push the agent's mends unasked?" if args.follow else "Push?"
    await require_consent(question, given=args.yes)

    async def push(preview: PushPreview, replace: str = "") -> int:
        pushed = await api.pull_requests.push(
            thread.id, preview, text, draft=args.draft, replace=replace, attached=has_terminal()
        )
        print_out(pushed.text)
        if args.follow:
            await api.loops.follow_pull_request(thread.id, args.rounds or LoopGoal().rounds)
            print_err(
                with_host(f"peon follows it in the background. `peon stop {args.id}` ends that.")
            )
            await continue_in_background(api, ExitCode.OK)
        return ExitCode.OK

    try:
        return await push(preview)
    except RemoteHasCommits as refusal:
        show(f"Only {preview.remote}/{preview.branch} has:", refusal.commits)
        if refusal.cause == "rewritten" and args.replace:
            return await push(await api.pull_requests.preview_push(thread.id), refusal.tip)
        if refusal.cause != "others":
            advice = " Add --replace to replace them." * (refusal.cause == "rewritten")
            raise PeonError(f"{refusal}{advice}") from refusal
    await require_consent("Take their commits in, and push?", given=args.yes)
    if conflicts := await api.pull_requests.take_commits(thread.id, attached=has_terminal()):
        show(f"Nothing was pushed. {thread.agent} is resolving conflicts in:", conflicts)
        return await _leave_to_agent(api, args, ExitCode.FAILED)
    return await push(await api.pull_requests.preview_push(thread.id))


def _show(preview: PushPreview, text: str, *, draft: bool) -> None:
    goal = f", for pull request #{preview.updates}" if preview.updates else ""
    print_out(f"Push {preview.branch} to {preview.remote}{goal}.")
    show("Your unpushed commits on the base go with it:", preview.base_commits)
    show("Commits:", preview.commits)
    show("Committed first:", preview.uncommitted)
    show("Files that leave this machine:", preview.files)
    show("Deleted files:", preview.deleted)
    if not preview.updates:
        show("A new draft pull request:" if draft else "A new pull request:", text.splitlines())
    elif preview.uncommitted:
        show("Commit message:", text.splitlines())


async def _leave_to_agent(api: Api, args: Namespace, status: ExitCode) -> int:
    print_err(
        with_host(f"It works in the background. Next: peon wait {args.id} && peon pr {args.id}")
    )
    await continue_in_background(api, status)
    return status


async def _clean_up(api: Api, thread: Thread, pull: PullRequest, args: Namespace) -> int:
    print_out(f"Pull request #{pull.number} has been merged: {pull.url}")
    if thread.worktree:
        await require_consent("Remove the worktree and its branch?", given=args.yes)
        undeleted = await api.pull_requests.clean_up(thread.id)
        print_out("Removed the worktree.")
        show_undeleted(undeleted)
    return ExitCode.OK
