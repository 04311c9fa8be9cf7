"""Which lines of a session's file make up its conversation.

The file is a tree of records, each naming its parent, and a rewind leaves its branch in place.
So a first pass finds the live branch, keeping a few ids for each line, and a second reads it.
The records at the start of a file, which for most is all of it, are parsed only once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from peon_tui.providers.claude.tools import blocks_of
from peon_tui.providers.conversation import Frame
from peon_tui.providers.history import DamagedHistory, lines_of, record_in

_KEPT_BYTES = 12_000_000
_COPY_OF_API_REQUEST = b'{"type":"api-request'
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle", "summary": "summary"}


class _Node(NamedTuple):
    line: int
    parent: str | None
    reply_id: str | None
    is_result: bool
    is_shown: bool


class Records:
    def __init__(self, file: Path, *, of_subagent: bool = False) -> None:
        self.file = file
        self.cwd = ""
        self._of_subagent = of_subagent
        self._titles: dict[str, str] = {}
        self._nodes: dict[str, _Node] = {}
        self._leaf: str | None = None
        self._kept: dict[int, Frame] = {}
        room = _KEPT_BYTES
        for number, line in lines_of(file):
            if not line.startswith(_COPY_OF_API_REQUEST):
                record = record_in(file, number, line)
                with self.reading(number):
                    self._index(number, record)
                if (room := room - len(line)) >= 0:
                    self._kept[number] = record

    @property
    def title(self) -> str:
        return next((self._titles[kind] for kind in _TITLES if kind in self._titles), "")

    def live(self) -> Iterator[tuple[int, Frame]]:
        wanted = self._live_lines()
        for number in sorted(wanted & self._kept.keys()):
            wanted.remove(number)
            yield number, self._kept.pop(number)
        for number, line in lines_of(self.file) if wanted else ():
            if number in wanted:
                yield number, record_in(self.file, number, line)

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
            case {"type": str(kind)} if kind in _TITLES:
                self._titles[kind] = str(record.get(_TITLES[kind], ""))

    def _node(self, number: int, record: Frame) -> _Node:
        parent = record["parentUuid"] or record.get("logicalParentUuid")
        if parent is not None and parent not in self._nodes:
            # A record that a crash lost must not cut off all that came before it.
            parent = self._leaf
        message = record.get("message") or {}
        is_result = any("tool_use_id" in block for block in blocks_of(message.get("content")))
        is_shown = record.get("attachment", {}).get("type") in (None, "queued_command")
        return _Node(number, parent, message.get("id"), is_result, is_shown)

    def _live_lines(self) -> set[int]:
        branch, uuid = set(), self._leaf
        while uuid is not None:
            branch.add(uuid)
            uuid = self._nodes[uuid].parent
        # Calls that were made together, and their results, lie on twigs beside the branch.
        replies = {self._nodes[uuid].reply_id for uuid in branch} - {None}
        for uuid, node in self._nodes.items():
            if node.reply_id in replies or (node.is_result and node.parent in branch):
                branch.add(uuid)
        return {node.line for uuid in branch if (node := self._nodes[uuid]).is_shown}
