"""Takes a checkpoint and undoes a turn in a scratch repository, with the user's git."""

import tempfile
from pathlib import Path

from peon_tui.domain.safe_text import some_of
from peon_tui.git import undo
from peon_tui.git.checkpoints.authorship import TurnRecord
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError, file_errors
from peon_tui.git.restore import verify, write_files

_BEFORE = {"edited": b"one\r\ntwo\n", "deleted": b"\0bytes", "kept": b"kept\n"}
_AFTER = {"edited": b"one\r\n2\n", "added": b"new\n", "kept": b"kept\n"}


async def try_checkpoints() -> None:
    """Raise `FolderError` unless a turn's changes are seen and undone, byte for byte."""
    with file_errors(), tempfile.TemporaryDirectory(prefix="peon-doctor-") as scratch:
        project, checkpoints = (
            Path(scratch, "project").resolve(),
            Checkpoints(Path(scratch, "home")),
        )
        project.mkdir()
        _fill(project, _BEFORE)
        await Git.inert(project).run("init", "--quiet", "--template=")
        await Git.inert(project).run("add", "--force", "deleted", "kept")

        await checkpoints.begin_turn(project, "doctor", 1)
        history = await checkpoints.history(project, "doctor")
        _fill(project, _AFTER)
        turn = await checkpoints.end_turn(project, "doctor", 1, TurnRecord())
        if turn is None or turn.delta.keys() != {"edited", "deleted", "added"}:
            seen = some_of(sorted(turn.delta)) if turn else ""
            raise FolderError(f"Three files changed, but the checkpoints show {seen or 'none'}.")

        plan = (await undo.preview_undo(history, [turn], [turn], "all")).plan
        await verify(history.objects, plan)
        await write_files(history.objects, plan)
        if {file.name: file.read_bytes() for file in _files(project)} != _BEFORE:
            raise FolderError("Undo did not bring the files back as they were.")


def _files(project: Path) -> list[Path]:
    return [file for file in project.iterdir() if file.is_file()]


def _fill(project: Path, files: dict[str, bytes]) -> None:
    for file in _files(project):
        file.unlink()
    for name, content in files.items():
        (project / name).write_bytes(content)
