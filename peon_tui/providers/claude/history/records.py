"""Which lines of a session's file make up its conversation.

The file is a tree of records, each naming its parent, and a rewind leaves its branch in place.
So a first pass finds the live branch, keeping a few ids for each line, and a second reads it.
The records at the start of a file, which for most is all of it, are parsed only once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from peon_tui.providers.claude.translation.tools import blocks_of
from peon_tui.providers.conversation import Frame
from peon_tui.providers.history import DamagedHistory, last_record_start, lines_of, record_in

_KEPT_BYTES = 12_000_000
_COPY_OF_API_REQUEST = b'{"type":"api-request'
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}
_LOCAL_COMMAND = ("<bash-input>", "<command-", "<local-command-caveat>", "Caveat: The messages")


class _Node(NamedTuple):
    line: int
    parent: str | None
    reply_id: str | None
    is_result: bool
    is_shown: bool
    is_meta: bool


class SessionRecords:
    def __init__(self, file: Path, *, of_subagent: bool = False) -> None:
        self.file = file
        self.cwd = ""
        self.torn: list[int] = []
        """The numbers of the lines that are not whole."""
        self._of_subagent = of_subagent
        self._titles: dict[str, str] = {}
        self._summaries: dict[str, str] = {}
        """Summaries, by the last record that each covers, which may be another session's."""
        self._nodes: dict[str, _Node] = {}
        self._leaf: str | None = None
        self._kept: dict[int, Frame] = {}
        room = _KEPT_BYTES
        for number, line in lines_of(file):
            if line.startswith(_COPY_OF_API_REQUEST) and last_record_start(line) < 0:
                continue
            record, whole = record_in(line)
            if not whole:
                self.torn.append(number)
            if record:
                with self.reading(number):
                    self._index(number, record)
                if (room := room - len(line)) >= 0:
                    self._kept[number] = record
        if self.torn and not (self._nodes or of_subagent):
            raise DamagedHistory(file, f"line {self.torn[0]} is not a JSON object")

    @property
    def title(self) -> str:
        named = (self._titles.get(kind) for kind in _TITLES)
        summaries = (self._summaries.get(uuid) for uuid in self._branch())
        return next(filter(None, chain(named, summaries)), "")

    def live(self) -> Iterator[tuple[int, Frame]]:
        wanted = self._live_lines()
        for number in sorted(wanted & self._kept.keys()):
            wanted.remove(number)
            yield number, self._kept.pop(number)
        for number, line in lines_of(self.file) if wanted else ():
            if number in wanted and (record := record_in(line)[0]):
                yield number, record

    @contextmanager
    def reading(self, number: int) -> Iterator[None]:
        try:
            yield
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            raise DamagedHistory(self.file, f"line {number} has an unknown form") from error

    def _index(self, number: int, record: Frame) -> None:
        match record:
            case {"isSidechain": True} if not self._of_subagent:
                pass
            case {"uuid": str(uuid), "parentUuid": _} if uuid not in self._nodes:
                self._nodes[uuid] = self._node(number, record)
                self._leaf = uuid
                self.cwd = self.cwd or str(record.get("cwd", ""))
            case {"type": "last-prompt", "explicit": True, "leafUuid": str() | None as leaf}:
                if leaf is None or leaf in self._nodes:
                    self._leaf = leaf
            case {"type": "summary", "leafUuid": str(leaf), "summary": str(summary)}:
                self._summaries[leaf] = summary
            case {"type": str(kind)} if kind in _TITLES:
                self._titles[kind] = str(record.get(_TITLES[kind], ""))

    def _node(self, number: int, record: Frame) -> _Node:
        parent = record["parentUuid"] or record.get("logicalParentUuid")
        if parent is not None and parent not in self._nodes:
            # A record that a crash lost must not cut off all that came before it.
            parent = self._leaf
        message = record.get("message") or {}
        blocks = blocks_of(message.get("content"))
        if parent not in (None, self._leaf) and self._is_misplaced(blocks, parent):
            parent = self._leaf
        is_result = any("tool_use_id" in block for block in blocks)
        is_shown = record.get("attachment", {}).get("type") in (None, "queued_command")
        is_meta = bool(record.get("isMeta"))
        return _Node(number, parent, message.get("id"), is_result, is_shown, is_meta)

    def _is_misplaced(self, blocks: list[Frame], parent: str) -> bool:
        """Whether a command hangs on the first record or on an old caveat, with no rewind."""
        is_command = any(block.get("text", "").startswith(_LOCAL_COMMAND) for block in blocks)
        return is_command and (parent == next(iter(self._nodes)) or self._nodes[parent].is_meta)

    def _branch(self) -> Iterator[str]:
        """The live branch, from its last record back."""
        uuid = self._leaf
        while uuid is not None:
            yield uuid
            uuid = self._nodes[uuid].parent

    def _live_lines(self) -> set[int]:
        branch = set(self._branch())
        # Calls that were made together, and their results, lie on twigs beside the branch.
        replies = {self._nodes[uuid].reply_id for uuid in branch} - {None}
        for uuid, node in self._nodes.items():
            if node.reply_id in replies or (node.is_result and node.parent in branch):
                branch.add(uuid)
        return {node.line for uuid in branch if (node := self._nodes[uuid]).is_shown}
