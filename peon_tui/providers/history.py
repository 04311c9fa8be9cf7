"""The conversations that the user has had in an agent's own app. Their files are only read."""

from codecs import BOM_UTF8
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Protocol

from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Notice, Prompt
from peon_tui.domain.provider_events import ProviderEvent
from peon_tui.providers import json_lines
from peon_tui.providers.conversation import Frame

_BUFFER_BYTES = 1 << 18
_RECORD_STARTS = (b'{"parentUuid":', b'{"timestamp":')


class DamagedHistory(PeonError):
    def __init__(self, file: Path, reason: str) -> None:
        super().__init__(f"{file} cannot be read: {reason}.")


@dataclass(frozen=True)
class PastSession:
    id: str
    file: Path
    modified: float


@dataclass(frozen=True)
class ListedSession(PastSession):
    """A session that the running agent has listed. Its `file` is only a name for messages."""

    cwd: str
    title: str


class NoHistory(PeonError):
    """The agent cannot list its sessions."""


@dataclass(frozen=True)
class Interrupted:
    """The end of a turn that was stopped, or of which the record breaks off."""


class HistoryStep(NamedTuple):
    at: float
    what: Prompt | ProviderEvent | Interrupted


@dataclass(frozen=True)
class PastTranscript:
    cwd: str
    title: str
    """The conversation's title, or an empty string if the agent has none."""
    steps: Iterator[HistoryStep]
    """Its steps, read lazily and without what was rewound. May raise `DamagedHistory`.

    A turn begins with a `Prompt` or `Woke`, has a `SessionReached`, and ends with one
    `TurnComplete`, `Error` or `Interrupted`. A `Prompt` inside a turn steered it.
    A `Notice` stands in the place of a torn line.
    """


class AgentHistory(Protocol):
    """Reads one agent's past conversations. Every method blocks."""

    def __init__(self, env: Mapping[str, str]) -> None:
        """`env` is the environment that the agent would run in."""

    def sessions(self) -> list[PastSession]:
        """List the sessions quickly, without those of subagents."""

    def file_of(self, session_id: str) -> Path | None: ...

    def is_message(self, record: Frame) -> bool:
        """Whether the record is part of a turn. Opening or closing a session adds others."""

    def read(self, session: PastSession) -> PastTranscript:
        """Open a session's transcript. May raise `DamagedHistory`."""

    def resume_arguments(self, session_id: str) -> list[str]:
        """Return the arguments with which the agent's command opens the session in its own app."""


class SessionLister(Protocol):
    """Gets past conversations from a running agent, whose files peon cannot read."""

    async def sessions(self, folders: Sequence[str]) -> list[ListedSession]:
        """List the sessions, and be sure to look for those in `folders`."""

    async def load(self, session: ListedSession) -> PastTranscript:
        """Fetch a transcript, in which every step has the time of the session's last change.

        The agent opens the session's folder for this. May raise `DamagedHistory`.
        """


def lines_of(file: Path, end: int | None = None) -> Iterator[tuple[int, bytes]]:
    """The numbered lines within the first `end` bytes. One still being written is left out."""
    try:
        with file.open("rb", buffering=_BUFFER_BYTES) as stream:
            offset = 0
            # JSON holds no raw carriage return, so one that is there ends a line.
            lines = chain.from_iterable(
                text.splitlines(keepends=True) if b"\r" in text else (text,) for text in stream
            )
            for number, line in enumerate(lines, 1):
                offset += len(line)
                if end is not None and offset > end:
                    return
                if not line.isspace() and (
                    line.endswith((b"\n", b"\r")) or json_lines.decode(line)
                ):
                    yield number, line.removeprefix(BOM_UTF8)
    except OSError as error:
        raise DamagedHistory(file, str(error.strerror)) from error


def may_have_grown(history: AgentHistory, file: Path, since: float) -> bool:
    """Whether the file has a message after that time, as far as its end tells. It is quick."""
    with file.open("rb") as stream:
        start = stream.seek(max(0, file.stat().st_size - _BUFFER_BYTES))
        lines = stream.read().splitlines()[bool(start) :]
    for record in filter(None, map(json_lines.decode, reversed(lines))):
        with suppress(LookupError, TypeError, ValueError):
            if history.is_message(record):
                return datetime.fromisoformat(record["timestamp"]).timestamp() > since
    return bool(start)


def record_in(line: bytes) -> tuple[Frame | None, bool]:
    """The line's record, and whether the line is whole.

    A crash or a full disk tears a line, and the agent's next record may then follow on that line.
    """
    if (record := json_lines.decode(line)) is not None:
        return record, True
    start = last_record_start(line)
    return json_lines.decode(line[start:]) if start > 0 else None, False


def last_record_start(line: bytes) -> int:
    return max(line.rfind(start) for start in _RECORD_STARTS)


def torn_notice(file: Path, numbers: Sequence[int]) -> Notice:
    more = f" and {len(numbers) - 1:,} more" if len(numbers) > 1 else ""
    text = f"Something may be missing here: the session's file is damaged at line {numbers[0]}"
    return Notice(text=f"{text}{more}.", level="warning", detail=str(file))
