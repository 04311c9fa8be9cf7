"""The operations that have begun, and whose end has not been told to the user.

Each is a file of lines of JSON: what it is, its steps, and any warnings. The file's suffix counts
the steps that are done. So progress is a rename, which is atomic and needs no free space.
"""

from __future__ import annotations

import contextlib
import json
import os
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel, TypeAdapter, ValidationError

from peon_tui.domain.basics import new_id
from peon_tui.git.errors import FolderError, file_errors

if TYPE_CHECKING:
    from peon_tui.orchestration.file_operations.steps.union import OperationStep


@dataclass(frozen=True)
class FileOperation:
    command: str
    """What the user asked for, such as "undo". Asking again finishes this one."""
    thread_id: str
    holds: Sequence[str]
    length: int
    turns: Sequence[int] = ()
    trash: Sequence[str] = ()
    """Where its steps move folders, which are deleted afterwards."""
    id: str = field(default_factory=new_id)
    began: float = field(default_factory=time.time)


@dataclass
class JournalRecord:
    """An operation in the journal."""

    operation: FileOperation
    file: Path

    @property
    def done(self) -> int:
        return int(self.file.suffix[1:])

    @property
    def finished(self) -> bool:
        return self.done == self.operation.length

    def steps(self) -> list[OperationStep]:
        from peon_tui.orchestration.file_operations.steps.union import OperationStep

        with file_errors():
            text = self.file.read_text().splitlines()[1]
        try:
            return TypeAdapter(list[OperationStep]).validate_python(json.loads(text))
        except (ValidationError, json.JSONDecodeError) as error:
            raise FolderError("Its plan is damaged, or is from another peon.") from error

    def warn(self, text: str) -> None:
        """Keep a warning for whoever is told that the operation has finished."""
        # "r+" does not bring back a record that has been reported and removed.
        with file_errors(), contextlib.suppress(FileNotFoundError), self.file.open("r+") as output:
            output.seek(0, os.SEEK_END)
            output.write(f"\n{json.dumps(text)}")

    def warnings(self) -> list[str]:
        warnings = []
        with file_errors(), contextlib.suppress(FileNotFoundError):
            for line in self.file.read_text().splitlines()[2:]:
                with contextlib.suppress(ValueError):  # cut short, and then written again
                    warnings.append(json.loads(line))
        return list(dict.fromkeys(warnings))

    def advance(self) -> None:
        with file_errors():
            self.file = self.file.rename(self.file.with_suffix(f".{self.done + 1}"))

    def remove(self) -> None:
        with file_errors():
            self.file.unlink(missing_ok=True)


class Journal:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def begin(self, operation: FileOperation, steps: Sequence[OperationStep]) -> JournalRecord:
        file = self._folder / f"{operation.id}.0"
        draft = file.with_suffix(".new")
        with file_errors():
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                with draft.open("w") as output:
                    for line in (operation, steps):
                        print(json.dumps(line, default=_as_json), file=output, flush=True)
                    os.fsync(output.fileno())
                return JournalRecord(operation, draft.rename(file))
            finally:
                draft.unlink(missing_ok=True)

    def records(self) -> list[JournalRecord]:
        """Read the records, oldest first. One that is being advanced just now may be missed."""
        records = []
        for file in self._folder.glob("*.[0-9]*"):
            with file_errors(), contextlib.suppress(FileNotFoundError), file.open() as lines:
                try:
                    records.append(
                        JournalRecord(FileOperation(**json.loads(lines.readline())), file)
                    )
                except (ValueError, TypeError) as error:
                    raise FolderError(
                        f"{file} records an unfinished change to your files, but cannot be read. "
                        "Look over `git status`, then delete that record."
                    ) from error
        return sorted(records, key=lambda record: record.operation.began)


def _as_json(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Path):
        return str(value)
    return sorted(value) if isinstance(value, set | frozenset) else vars(value)
