"""`peon merge`: merges threads' worktrees into their base branch, in order."""

import contextlib
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.api.merges import MergeResult
from peon_tui.cli.common import print_err, print_out, with_api
from peon_tui.cli.exits import ExitCode, report_error
from peon_tui.cli.hints import with_host
from peon_tui.cli.previews import require_consent, show, show_changes, show_undeleted
from peon_tui.cli.prompts import require_trust
from peon_tui.cli.requests import confirm, has_terminal
from peon_tui.config import ConfigError
from peon_tui.domain.basics import AlreadyFinished, PeonError
from peon_tui.domain.checks import CheckFailed
from peon_tui.domain.landing import MergeConflicts
from peon_tui.domain.previews import MergePreview
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Thread

SHOWN_LINES = 30


@with_api
async def run(args: Namespace, api: Api) -> int:
    found = [await api.threads.find(prefix) for prefix in args.ids]
    threads = list({thread.id: thread for thread in found}.values())
    several = len(threads) > 1
    if several and args.message is not None:
        raise ConfigError("--message is for one thread. Several take their titles.")
    queue: list[tuple[Thread, MergePreview]] = []
    left: list[Thread] = []

    async def step_out(thread: Thread, error: Exception) -> None:
        # The list may be a retry, or overlap that of another process.
        if several and await _has_landed(api, thread):
            print_out(f"{thread.id} has been merged already.")
            return
        left.append(thread)
        report_error(f"{thread.id}: {error}" if several else error, ExitCode.FAILED)

    for thread in threads:
        try:
            queue.append((thread, await _preview(args, api, thread)))
        except AlreadyFinished as finished:
            print_out(str(finished))
        except PeonError as error:
            await step_out(thread, error)
    if queue:
        worktrees = "each worktree" if several else "the worktree"
        await require_consent(f"Go ahead, and then remove {worktrees}?", given=args.yes)
    for thread, preview in queue:
        try:
            await _finish(args, api, thread, await _merge(args, api, thread, preview))
        except (PeonError, ConfigError) as error:
            await step_out(thread, error)
    if several:
        print_out(f"{len(threads) - len(left)} of {len(threads)} landed.")
        show("Not merged:", (f"{thread.id}  {one_line(thread.title)}" for thread in left))
    return ExitCode.FAILED if left else ExitCode.OK


async def _has_landed(api: Api, thread: Thread) -> bool:
    with contextlib.suppress(PeonError):
        thread = await api.threads.find(thread.id)
    return thread.landing == "merged" and not thread.worktree


async def _preview(args: Namespace, api: Api, thread: Thread) -> MergePreview:
    preview = await api.merges.preview(thread.id, check="" if args.no_check else None)
    _show(preview, _message(args, thread))
    show("Running there, and stopped with the worktree:", (r.command for r in thread.shell_runs))
    if preview.refusal:
        raise PeonError(preview.refusal + _advice(thread) * bool(preview.conflicts))
    if preview.check and preview.method != "already merged":
        await require_trust(api, thread.project)
    return preview


async def _merge(args: Namespace, api: Api, thread: Thread, preview: MergePreview) -> MergeResult:
    stages = api.merges.merge_in_stages(
        thread.id,
        _message(args, thread),
        check="" if args.no_check else None,
        reviewed=preview.tree,
        attached=has_terminal(),
    )
    try:
        async with contextlib.aclosing(stages):
            while not (result := (progress := await anext(stages)).result):
                if progress.stage == "checking":
                    print_err(f"Checking {preview.branch} merged into {preview.base}…")
    except CheckFailed as failure:
        print_err("\n".join((await api.checks.output(thread.id)).splitlines()[-SHOWN_LINES:]))
        raise PeonError(f"{failure}{_advice(thread)}") from failure
    except MergeConflicts as conflicts:
        raise PeonError(f"{conflicts}{_advice(thread)}") from conflicts
    return result


async def _finish(args: Namespace, api: Api, thread: Thread, merged: MergeResult) -> None:
    if merged.preview.method != "already merged":
        print_out(f"Merged {merged.preview.branch} into {merged.preview.base}.")
    undeleted = merged.undeleted
    if losses := merged.kept_for:
        print_out(f"The worktree has {losses}.")
        can_ask = has_terminal() and not args.yes
        if not (args.discard or (can_ask and await confirm("Remove it all the same?"))):
            print_out(
                with_host(
                    f"It stays at {thread.cwd}. To remove it: peon merge {thread.id} --discard"
                )
            )
            return
        undeleted = await api.worktrees.remove(thread.id, discard=args.discard or losses)
    print_out("Removed the worktree.")
    show_undeleted(undeleted)


def _message(args: Namespace, thread: Thread) -> str:
    return thread.title if args.message is None else str(args.message)


def _advice(thread: Thread) -> str:
    return f" To have its agent resolve that: peon fix {thread.id}"


def _show(preview: MergePreview, message: str) -> None:
    if preview.method == "already merged":
        print_out(f"{preview.branch} has nothing that {preview.base} lacks.")
        return
    where = f", in {preview.folder}" if preview.folder else ""
    print_out(f"Merge {preview.branch} into {preview.base} ({preview.method}){where}.")
    show("Commits:", preview.commits)
    if preview.uncommitted:
        show(
            f"A new commit of {pluralise(len(preview.uncommitted), 'file')}:", message.splitlines()
        )
    if not preview.conflicts:
        show_changes("Files:", preview.changes)
        show("It lands only if the merged result passes:", preview.check.splitlines())
        show("It changes the tests or the check:", map(str, preview.check_edits))
