"""Keeps a mode from allowing an edit that undo could not take back."""

import os
from pathlib import Path

from peon_tui.domain.requests import Approval
from peon_tui.domain.safe_text import some_of, storable
from peon_tui.domain.state import Thread
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError
from peon_tui.git.real_path import real_path
from peon_tui.providers.request_parts import files_at_stake


class LastingEdits:
    """Judges routine edits by the checkpoint from before their turn.

    A turn with no checkpoint has said that it has no undo, so its edits stay routine.
    """

    def __init__(self, checkpoints: Checkpoints) -> None:
        self._checkpoints = checkpoints
        self._new: dict[str, tuple[int, set[Path]]] = {}
        """By thread, its latest turn and the files that did not exist when it asked for them."""

    async def judged(self, thread: Thread, turn: int, approval: Approval) -> Approval:
        """Return the request as no longer routine, if it changes a file that has no saved copy."""
        if not approval.routine_edit:
            return approval
        if self._new.get(thread.id, (None,))[0] != turn:
            self._new[thread.id] = turn, set()
        new = self._new[thread.id][1]
        files = {Path(real_path(Path(thread.cwd, name))) for name in files_at_stake(approval)}
        new.update(file for file in files if not os.path.lexists(file))
        if not (
            lost := await self._not_covered(thread, turn, set(filter(os.path.isfile, files - new)))
        ):
            return approval
        reason = f"Undo cannot bring back {some_of(lost)}, which git ignores or which is too large."
        reason = "\n".join(filter(None, [storable(reason), approval.reason]))
        return approval.but(routine_edit=False, reason=reason)

    async def _not_covered(self, thread: Thread, turn: int, files: set[Path]) -> list[str]:
        if not files:
            return []
        try:
            history = await self._checkpoints.history(Path(thread.cwd), thread.id)
            step = await history.turn(turn)
        except FolderError:
            return []
        if step is None:
            return []
        root = real_path(step.folder)
        names = (os.path.relpath(file, root) for file in files)
        return sorted(name for name in names if not step.before.covers(name))
