"""Codex's session files, which it calls rollouts: finding them, and following one's records.

A rewind or a fork starts a new file, whose header says how much of an earlier one comes first.
The legacy format has one file, in which a record says how many turns were taken back.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from peon_tui.providers.conversation import Frame
from peon_tui.providers.history import DamagedHistory, lines_of, record_in

_NAME = re.compile(r"rollout-.{19}-(?P<session>[\w-]{36})(?:_(?P<part>[\w-]{36}))?\.jsonl(\.zst)?")

# Most of a file is what the model was sent, which this tells without parsing it.
_KIND = re.compile(rb'\{"timestamp":"[^"]*",(?:"ordinal":\d+,)?"type":"(\w+)"')


class Record(NamedTuple):
    at: float
    payload: Frame
    inherited: bool
    """It may have been copied from another session."""


@dataclass(frozen=True)
class Rollout:
    file: Path
    header: Frame

    @classmethod
    def open(cls, file: Path) -> "Rollout":
        if file.suffix == ".zst":
            raise DamagedHistory(file, "Codex has compressed it. Resume it there to unpack it")
        match record_in(file, *next(lines_of(file), (1, b"{}"))):
            case {"type": "session_meta", "payload": {"id": str(), "cwd": str()} as header}:
                return cls(file, header)
        raise DamagedHistory(file, "it does not begin with a session's header")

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

    def records(self, end: int | None = None, *, inherited: bool = False) -> Iterator[Record]:
        kinds = ("event_msg", "response_item") if self.is_legacy else ("event_msg",)
        first = self.header.get("subagent_history_start_ordinal") or 0
        taken_back = self._taken_back() if self.is_legacy else []
        for number, line in lines_of(self.file, end):
            if (kind := _KIND.match(line)) and kind[1].decode() not in kinds:
                continue
            record = record_in(self.file, number, line)
            wanted = record.get("type") in kinds and (record.get("ordinal") or 0) >= first
            if wanted and not any(number in lines for lines in taken_back):
                at = datetime.fromisoformat(record["timestamp"]).timestamp()
                yield Record(at, record["payload"], inherited or self.is_copy)

    def _taken_back(self) -> list[range]:
        prompts: list[int] = []
        ranges, started = [], None
        for number, line in lines_of(self.file):
            if not re.search(rb'"(task_started|user_message|thread_rolled_back)"', line[:200]):
                continue
            match record_in(self.file, number, line)["payload"]:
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

    def records(self, rollout: Rollout) -> Iterator[Record]:
        """Those of the whole session, from its first prompt on."""
        parts: list[tuple[Rollout, int | None]] = [(rollout, None)]
        while base := parts[-1][0].header.get("history_base"):
            file = self._parts.get(base["thread_id"])
            if file is None or any(file == part.file for part, _ in parts):
                raise DamagedHistory(rollout.file, "the file with its earlier turns is missing")
            parts.append((Rollout.open(file), base["end_byte_offset"]))
        for part, end in reversed(parts):
            yield from part.records(end, inherited=part.header["id"] != rollout.header["id"])
