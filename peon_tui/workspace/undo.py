"""Undo, redo, rewind and revert: which changes to reverse, and the preview of doing so.

Each is recorded as a step of the thread before any file is written, so each can be reversed too.
A turn's changes are of two kinds: those to files that the agent's edits name, and the *others*,
which its commands or someone else made. Others are reversed only when chosen.
"""

import time
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from peon_tui.workspace.diff import Change, Delta, Entry, Hunk, delta_of, inverse
from peon_tui.workspace.errors import WorkspaceError
from peon_tui.workspace.history import History, Step, reversed_paths
from peon_tui.workspace.repository import Checkout
from peon_tui.workspace.restore import Plan, plan_changes, verify
from peon_tui.workspace.snapshots import MAX_FILE_BYTES, MB, Checkpoint

Chosen = Collection[str] | Literal["all"]
"""Which of the other files to reverse as well."""


@dataclass(frozen=True)
class Preview:
    kind: Literal["undo", "redo"]
    plan: Plan
    changes: Sequence[Change]  # what will happen to the present files
    reverses: Mapping[str, Sequence[str]] = field(default_factory=dict)
    turns: Sequence[int] = ()
    others: Sequence[str] = ()  # changed meanwhile without an edit naming them, chosen or not
    left: Sequence[str] = ()  # those of the others that are not chosen
    uncovered: Mapping[str, str] = field(default_factory=dict)  # the reason, by path
    commits: Sequence[str] = ()  # made during the turns; they stay
    earlier: int | None = None  # a turn before the one to undo, with something to undo too

    @property
    def conflicts(self) -> Mapping[str, str]:
        return self.plan.conflicts


def turn_to_undo(steps: Sequence[Step], *, leftovers: bool) -> Step:
    """The last turn that changed files and is not undone. With `leftovers`, not wholly undone."""
    undone = reversed_paths(steps)
    for step in reversed(steps):
        remains = step.kind == "turn" and step.delta.keys() - undone[step.name]
        if remains and (leftovers or not undone[step.name]):
            return step
    raise WorkspaceError("Nothing to undo: no turn of this thread has changes left to reverse.")


def turn_before(steps: Sequence[Step], later: Step) -> int | None:
    """The nearest earlier turn with edits left to undo, or else with any changes left."""
    undone = reversed_paths(steps)
    remains = [
        (step, paths)
        for step in steps
        if step.kind == "turn" and step.number < later.number
        if (paths := step.delta.keys() - undone[step.name])
    ]
    with_edits = [(step, paths) for step, paths in remains if not paths.isdisjoint(step.edited)]
    return max((step.number for step, _ in with_edits or remains), default=None)


async def preview_undo(
    history: History, steps: Sequence[Step], turns: Sequence[Step], chosen: Chosen
) -> Preview:
    """Reverse `turns`, which are some of the thread's `steps`, from the last to the first."""
    undone = reversed_paths(steps)
    deltas: dict[str, Delta] = {}
    others: set[str] = set()
    left: set[str] = set()
    for turn in reversed(turns):
        named = set(turn.edited)
        taken = []
        for change in turn.changes:
            if not change.paths <= undone[turn.name]:
                if change.paths.isdisjoint(named):
                    others.add(change.path)
                    if chosen != "all" and change.path not in chosen:
                        left.add(change.path)
                        continue
                taken.append(change)
        deltas[turn.name] = inverse(delta_of(taken))
    preview = await _preview("undo", history, turns[-1].folder, list(deltas.values()))
    return replace(
        preview,
        reverses={name: list(delta) for name, delta in deltas.items()},
        turns=[turn.number for turn in turns],
        others=sorted(others),
        left=sorted(left),
        uncovered=_uncovered(turns),
        commits=await _commits_during(turns),
    )


async def preview_redo(history: History) -> Preview:
    """Reverse the latest undo, rewind or revert that still stands."""
    steps = await history.steps()
    redone = reversed_paths(steps)
    for undo in reversed(steps):
        if undo.kind == "undo" and undo.changes and not redone[undo.name]:
            preview = await _preview("redo", history, undo.folder, [inverse(undo.delta)])
            turns = [step.number for step in steps if step.name in undo.reverses]
            return replace(preview, reverses={undo.name: list(undo.delta)}, turns=turns)
    raise WorkspaceError("Nothing to redo: no undo of this thread is left to reverse.")


async def preview_revert(
    history: History, folder: Path, change: Change, hunk: Hunk | None = None
) -> Preview:
    """Reverse one file of a diff, or one of its hunks."""
    delta = inverse(delta_of([change]))
    if hunk and change.old and change.new and not change.changes_type:
        contents = await history.objects.read({change.old.blob, change.new.blob})
        content = hunk.reverted(contents[change.old.blob], contents[change.new.blob])
        reverted = Entry(change.new.mode, await history.objects.write_blob(content))
        delta = {change.path: (change.new, reverted)}
    return await _preview("undo", history, folder, [delta])


async def verified_step(history: History, preview: Preview) -> Step:
    """What a preview would add to the history. Raises unless it fits the files as they are now."""
    objects, plan = history.objects, preview.plan
    before, after = map(Checkpoint, await objects.trees(plan.delta))
    await verify(objects, plan)
    number, reverses = time.time_ns(), preview.reverses
    return Step(preview.kind, number, plan.folder, before, after, preview.changes, (), reverses)


async def _preview(
    kind: Literal["undo", "redo"], history: History, folder: Path, deltas: Sequence[Delta]
) -> Preview:
    if not folder.is_dir():
        raise WorkspaceError(
            f"These changes were made in {folder}, which no longer exists. "
            "If they were merged, reverse them with `git revert`."
        )
    objects = history.objects
    plan = await plan_changes(objects, folder, deltas)
    return Preview(kind, plan, await objects.changes(*await objects.trees(plan.delta)))


def _uncovered(turns: Sequence[Step]) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for turn in turns:
        for checkpoint in filter(None, (turn.before, turn.after)):
            limit = (
                f"over {MAX_FILE_BYTES // MB} MB, past the limit on untracked files, or unreadable"
            )
            reasons |= dict.fromkeys(checkpoint.skipped, limit)
            for path in turn.edited:
                if path.startswith("/"):
                    reasons[path] = "outside the repository"
                elif checkpoint.ignores(path):
                    reasons[path] = "ignored by git"
    return dict(sorted(reasons.items()))


async def _commits_during(turns: Sequence[Step]) -> list[str]:
    first, last = turns[0].before.head, turns[-1].after and turns[-1].after.head
    if not last or first == last:
        return []
    checkout = await Checkout.containing(turns[-1].folder)
    return await checkout.commits("--ignore-missing", f"{first}..{last}" if first else last)
