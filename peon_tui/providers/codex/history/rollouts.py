"""Codex's session files, which it calls rollouts: finding them, and following one's records.

A rewind or a fork starts a new file, whose header says how much of an earlier one comes first.
The legacy format has one file, in which a record says how many turns were taken back.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from peon_tui.providers.codex.history import bare_records
from peon_tui.providers.conversation import Frame
from peon_tui.providers.history import DamagedHistory, last_record_start, lines_of, record_in

_NAME = re.compile(r"rollout-.{19}-(?P<session>[\w-]{36})(?:_(?P<part>[\w-]{36}))?\.jsonl(\.zst)?")

# Most of a file is what the model was sent, which this tells without parsing it.
_KIND = re.compile(rb'\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(\w+)"')
_TURN_MARK = re.compile(rb'"(task_started|user_message|thread_rolled_back)"')

TORN = "torn_line"
"""The type of the payload that stands for a line which is not whole."""
_BARE_LINE_SECONDS = 0.001
"""The time set between lines that have none, so that those added later can be told apart."""


class RolloutRecord(NamedTuple):
    at: float
    payload: Frame
    inherited: bool
    """Whether it may have been copied from another session."""


@dataclass(frozen=True)
class Rollout:
    file: Path
    header: Frame

    @classmethod
    def open(cls, file: Path) -> "Rollout":
        if file.suffix == ".zst":
            raise DamagedHistory(file, "Codex has compressed it. Resume it there to unpack it")
        _, line = next(lines_of(file), (1, b"{}"))
        first = record_in(line)[0] or {}
        match first:
            case {"type": "session_meta", "payload": {"id": str(), "cwd": str()} as header}:
                return cls(file, header)
            case {"id": str(), "timestamp": str()} if "type" not in first:
                return cls(file, first)
        raise DamagedHistory(file, "it does not begin with a session's header")

    def folder(self) -> str:
        """Where the session ran. Empty if the file does not say."""
        if isinstance(cwd := self.header.get("cwd"), str):
            return cwd
        with suppress(AttributeError, LookupError, TypeError, ValueError):
            folders = (bare_records.folder_in(record.payload) for record in self.records())
            return next(filter(None, folders), "")
        return ""

    @property
    def is_subagent(self) -> bool:
        return isinstance(source := self.header.get("source"), dict) and "subagent" in source

    @property
    def is_legacy(self) -> bool:
        return bool(self.header.get("history_mode", "legacy") == "legacy")

    @property
    def is_copy(self) -> bool:
        """Whether it begins with another session's records, and does not say how many."""
        return self.is_legacy and bool(self.header.get("forked_from_id"))

    def records(
        self, end: int | None = None, *, inherited: bool = False
    ) -> Iterator[RolloutRecord]:
        kinds = ("event_msg", "response_item") if self.is_legacy else ("event_msg",)
        first = self.header.get("subagent_history_start_ordinal") or 0
        taken_back = self._taken_back() if self.is_legacy else []
        at, held = 0.0, list[Frame]()
        for number, line in lines_of(self.file, end):
            kind = _KIND.match(line)
            unwanted = kind and kind[1].decode() not in kinds and last_record_start(line) == 0
            if unwanted or any(number in lines for lines in taken_back):
                continue
            record, whole = record_in(line)
            if record and record.get("type") in kinds:
                if (record.get("ordinal") or 0) >= first:
                    at = datetime.fromisoformat(record["timestamp"]).timestamp()
                    yield RolloutRecord(at, record["payload"], inherited or self.is_copy)
            elif record and (payload := bare_records.payload_of(record)):
                began = datetime.fromisoformat(self.header["timestamp"]).timestamp()
                at = began + number * _BARE_LINE_SECONDS
                yield RolloutRecord(at, payload, inherited)
            if not whole:
                held.append({"type": TORN, "file": self.file, "line": number})
            # A torn line takes its time from a record, so it may have to wait for the first.
            while held and at:
                yield RolloutRecord(at, held.pop(0), inherited)

    def _taken_back(self) -> list[range]:
        prompts: list[int] = []
        ranges, started = [], None
        for number, line in lines_of(self.file):
            start = max(0, last_record_start(line))
            if not _TURN_MARK.search(line, start, start + 200):
                continue
            match (record_in(line)[0] or {}).get("payload"):
                case {"type": "task_started"}:
                    started = number
                case {"type": "user_message"}:
                    prompts.append(started or number)
                    started = None
                case {"type": "thread_rolled_back", "num_turns": count} if count and prompts:
                    ranges.append(range(prompts[-count:][0], number))
                    del prompts[-count:]
        return ranges


class Rollouts:
    def __init__(self, home: Path) -> None:
        self.latest: dict[str, Path] = {}
        """Each session's present file. Archived ones are here too."""
        self._parts: dict[str, Path] = {}
        files = chain(home.glob("sessions/**/rollout-*"), home.glob("archived_sessions/rollout-*"))
        named = ((name, file) for file in files if (name := _NAME.fullmatch(file.name)))
        # The ids begin with the time in UTC, whereas the time in a file's name is local.
        for name, file in sorted(named, key=lambda pair: pair[0]["part"] or ""):
            self.latest[name["session"]] = self._parts[name["part"] or name["session"]] = file

    def records(self, rollout: Rollout) -> Iterator[RolloutRecord]:
        """Yield the records of the whole session, from its first prompt on."""
        parts: list[tuple[Rollout, int | None]] = [(rollout, None)]
        while base := parts[-1][0].header.get("history_base"):
            file = self._parts.get(base["thread_id"])
            if file is None or any(file == part.file for part, _ in parts):
                raise DamagedHistory(rollout.file, "the file with its earlier turns is missing")
            parts.append((Rollout.open(file), base["end_byte_offset"]))
        for part, end in reversed(parts):
            yield from part.records(end, inherited=part.header["id"] != rollout.header["id"])
