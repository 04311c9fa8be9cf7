"""Undo, redo, rewind and revert: which changes to reverse, and the preview of doing so.

Each is recorded as a step of the thread before any file is written, so each can be reversed too.
A turn's changes are of two kinds: the thread's own, and the *others*, which someone else made or
may have made. Others are reversed only when chosen. One file can have changes of both kinds.
"""

import asyncio
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Literal, NamedTuple

from peon_tui.domain.diff import Change, Delta, FileVersion, Hunk, delta_of, inverse
from peon_tui.domain.previews import ChosenFiles, UndoPreview
from peon_tui.git.checkpoints.history import (
    FileHistory,
    FileHistoryStep,
    NoCheckpoint,
    reversed_paths,
)
from peon_tui.git.checkpoints.objects import ObjectStore
from peon_tui.git.checkpoints.snapshots import MAX_FILE_BYTES, MB, Checkpoint
from peon_tui.git.errors import FolderError
from peon_tui.git.repository import Checkout
from peon_tui.git.restore import plan_changes, verify


class _Part(NamedTuple):
    """A change that is reversed whole or not at all."""

    key: str  # what `FileHistoryStep.reverses` lists it under
    change: Change
    doubt: str = ""  # why it may be someone else's


def _parts_left(turn: FileHistoryStep, undone: Mapping[str, set[str]]) -> list[_Part]:
    """List the parts of a turn that have not been reversed, in the order to reverse them."""

    def parts() -> Iterator[_Part]:
        for change in turn.changes:
            doubt = turn.doubt_about(change)
            if doubt and doubt.rest:
                yield _Part(turn.name, replace(change, old_path=change.path, old=doubt.rest))
                yield _Part(f"{turn.name}/rest", replace(change, new=doubt.rest), doubt.reason)
            else:
                yield _Part(turn.name, change, doubt.reason if doubt else "")

    return [part for part in parts() if not part.change.paths <= undone[part.key]]


def turn_to_undo(
    steps: Sequence[FileHistoryStep], *, leftovers: bool, missing: Collection[int] = ()
) -> FileHistoryStep:
    """The last turn that changed files and is not undone. With `leftovers`, not wholly undone.

    It does not pass over a turn whose checkpoint is `missing`, which may have changed anything.
    """
    undone = reversed_paths(steps)
    turns = (step for step in reversed(steps) if step.kind == "turn")
    found = next(
        (t for t in turns if (leftovers or not undone[t.name]) and _parts_left(t, undone)), None
    )
    if (latest := max(missing, default=0)) > (found.number if found else 0):
        raise NoCheckpoint(
            latest, f" Turn {found.number} can be undone by its number." if found else ""
        )
    if found is None:
        if rest := [s.number for s in steps if s.kind == "turn" and _parts_left(s, undone)]:
            raise FolderError(
                "Nothing to undo, except files that an earlier undo listed apart. "
                f"To choose those, undo turn {rest[-1]} by its number."
            )
        raise FolderError("Nothing to undo: no turn of this thread has changes left to reverse.")
    return found


def turn_before(steps: Sequence[FileHistoryStep], later: FileHistoryStep) -> int | None:
    """The nearest earlier turn with changes of its own left to undo, or else with any left."""
    undone = reversed_paths(steps)
    remains = [
        (step, parts)
        for step in steps
        if step.kind == "turn" and step.number < later.number
        if (parts := _parts_left(step, undone))
    ]
    with_own = [(step, parts) for step, parts in remains if not all(p.doubt for p in parts)]
    return max((step.number for step, _ in with_own or remains), default=None)


async def preview_undo(
    history: FileHistory,
    steps: Sequence[FileHistoryStep],
    turns: Sequence[FileHistoryStep],
    chosen: ChosenFiles,
) -> UndoPreview:
    """Reverse `turns`, which are some of the thread's `steps`, from the last to the first."""
    undone = reversed_paths(steps)
    taken: dict[str, list[Change]] = {}
    others: dict[str, str] = {}
    left: set[str] = set()
    for turn in reversed(turns):
        taken[turn.name] = []
        for key, change, doubt in _parts_left(turn, undone):
            if doubt:
                others[change.path] = doubt
            if doubt and chosen != "all" and change.path not in chosen:
                left.add(change.path)
            else:
                taken.setdefault(key, []).append(change)
    preview = await _preview("undo", history, turns[-1].folder, list(taken.values()))
    return replace(
        preview,
        reverses={key: list(delta_of(changes)) for key, changes in taken.items()},
        turns=[turn.number for turn in turns],
        others=dict(sorted(others.items())),
        left=sorted(left),
        uncovered=_uncovered(turns),
        commits=await _commits_during(turns),
    )


async def preview_redo(history: FileHistory) -> UndoPreview:
    """Reverse the latest undo, rewind or revert that still stands."""
    steps = await history.steps()
    redone = reversed_paths(steps)
    for undo in reversed(steps):
        if undo.kind == "undo" and undo.changes and not redone[undo.name]:
            preview = await _preview("redo", history, undo.folder, [undo.changes])
            turns = [step.number for step in steps if step.name in undo.reverses]
            return replace(preview, reverses={undo.name: list(undo.delta)}, turns=turns)
    raise FolderError("Nothing to redo: no undo of this thread is left to reverse.")


async def preview_revert(
    history: FileHistory, folder: Path, change: Change, hunk: Hunk | None = None
) -> UndoPreview:
    """Reverse one file of a diff, or one of its hunks."""
    if hunk and change.old and change.new and not change.changes_type:
        contents = await history.objects.read({change.old.blob, change.new.blob})
        content = hunk.reverted(contents[change.old.blob], contents[change.new.blob])
        reverted = FileVersion(change.new.mode, await history.objects.write_blob(content))
        change = Change(change.path, change.path, reverted, change.new)
    return await _preview("undo", history, folder, [[change]])


async def verified_step(history: FileHistory, preview: UndoPreview) -> FileHistoryStep:
    """Return the step that a preview adds to the history. Raises unless it still fits the files."""
    objects, plan = history.objects, preview.plan
    # First, since it stores the present files again, which may have gone with a deleted thread.
    _, steps = await asyncio.gather(verify(objects, plan), history.steps())
    before, after = map(Checkpoint, await objects.trees(plan.delta))
    number = 1 + max((step.number for step in steps if step.kind != "turn"), default=0)
    follows = max((s.number if s.kind == "turn" else s.follows or 0 for s in steps), default=0)
    step = FileHistoryStep(preview.kind, number, plan.folder, before, after, preview.changes)
    return replace(step, reverses=preview.reverses, follows=follows)


async def _preview(
    kind: Literal["undo", "redo"],
    history: FileHistory,
    folder: Path,
    sets: Sequence[Sequence[Change]],
) -> UndoPreview:
    """Preview the reversal of each set of changes, one after another."""
    if not folder.is_dir():
        raise FolderError(
            f"These changes were made in {folder}, which no longer exists. "
            "If they were merged, reverse them with `git revert`."
        )
    objects = history.objects
    plan = await plan_changes(objects, folder, [inverse(delta_of(changes)) for changes in sets])
    if any(c.kind == "renamed" and c.path in plan.conflicts for changes in sets for c in changes):
        deltas: list[Delta] = []
        for changes in sets:
            deltas += await _reversed_with_later_edits(objects, folder, deltas, changes)
        plan = await plan_changes(objects, folder, deltas)
    trees = _, written = await objects.trees(plan.delta)
    changes = await objects.changes_of(plan.delta, trees)
    if any(change.new for change in changes):  # a merge may have made a version that is new
        await history.note_shown(written)
    return UndoPreview(kind, plan, changes)


async def _reversed_with_later_edits(
    objects: ObjectStore, folder: Path, earlier: Sequence[Delta], changes: Sequence[Change]
) -> list[Delta]:
    """Reverse a rename in two moves: first its edits, by merge, then the name of what results."""
    edits = {c.path: (c.new, c.old) for c in changes if c.kind == "renamed"}
    trial = await plan_changes(objects, folder, [*earlier, edits])
    edits = {path: pair for path, pair in edits.items() if path not in trial.conflicts}
    results = await objects.store_files(folder, edits.keys() - trial.delta.keys())
    results |= {path: new for path, (_, new) in trial.delta.items() if new}
    moves = (
        replace(c, old=replace(results[c.path], folders=c.old.folders), new=results[c.path])
        if c.old and c.path in edits
        else c
        for c in changes
    )
    return [edits, inverse(delta_of(moves))]


def _uncovered(turns: Sequence[FileHistoryStep]) -> dict[str, str]:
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


async def _commits_during(turns: Sequence[FileHistoryStep]) -> list[str]:
    first, last = turns[0].before.head, turns[-1].after and turns[-1].after.head
    if not last or first == last:
        return []
    checkout = await Checkout.containing(turns[-1].folder)
    return await checkout.commits("--ignore-missing", f"{first}..{last}" if first else last)
