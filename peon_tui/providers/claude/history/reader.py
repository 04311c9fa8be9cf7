"""The conversations that the user has had in Claude Code's own app."""

import glob
import math
import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.providers import json_lines
from peon_tui.providers.claude.files import config_folder
from peon_tui.providers.claude.history.records import SessionRecords
from peon_tui.providers.claude.translation.messages import (
    COMPACTED,
    MessageTranslator,
    command_output,
    reply,
)
from peon_tui.providers.claude.translation.tools import blocks_of, text_of
from peon_tui.providers.conversation import Frame
from peon_tui.providers.history import (
    HistoryStep,
    Interrupted,
    PastSession,
    PastTranscript,
    torn_notice,
)

_ReplayedEvents = Iterator[Prompt | pe.ProviderEvent | Interrupted]

_ADDED_CONTEXT = re.compile(r"(?:\s*<(system-reminder|ide_\w+)>.*?(?:</\1>\s*|\Z))+", re.DOTALL)
_INTERRUPTION = "[Request interrupted by user"
_OUTPUT = ("<local-command-std", "<bash-std")
_OUTPUT_TAG = re.compile(r"</?(?:local-command|bash)-std(?:out|err)>")


class ClaudeHistory:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._projects = config_folder(env) / "projects"

    def sessions(self) -> list[PastSession]:
        found = []
        for file in self._projects.glob("*/*.jsonl"):
            with suppress(FileNotFoundError):
                if not file.name.startswith("agent-"):
                    found.append(PastSession(file.stem, file, file.stat().st_mtime))
        # A session that has moved between folders can have a file in each.
        found.sort(key=lambda session: session.modified)
        return list({session.id: session for session in found}.values())

    def file_of(self, session_id: str) -> Path | None:
        files = self._projects.glob(f"*/{glob.escape(session_id)}.jsonl")
        return max(files, key=lambda file: file.stat().st_mtime, default=None)

    def is_message(self, record: Frame) -> bool:
        return record["type"] in ("user", "assistant")

    def read(self, session: PastSession) -> PastTranscript:
        records = SessionRecords(session.file)
        return PastTranscript(records.cwd, records.title, _SessionReplay(session, records).steps())

    def resume_arguments(self, session_id: str) -> list[str]:
        return [f"--resume={session_id}"]


class _SessionReplay:
    """Replays a session's records as turns. Each lasts until the next prompt."""

    def __init__(self, session: PastSession, records: SessionRecords) -> None:
        self._session, self._records = session, records
        self._messages = MessageTranslator(records.cwd)
        self._subagents = _subagent_files(session.file.with_suffix("") / "subagents")
        self._ending: pe.TurnComplete | pe.Error | Interrupted | None = None
        self._torn = list(records.torn)
        self._anchor = ""
        self._at = 0.0

    def steps(self) -> Iterator[HistoryStep]:
        for number, record in self._records.live():
            yield from self._torn_before(number)
            with self._records.reading(number):
                if opening := _opening(record):
                    yield from self._end_turn()
                self._advance(record)
                for event in self._replay_record(record, opening):
                    yield HistoryStep(self._at, event)
                if record["type"] in ("user", "assistant"):
                    self._anchor = record["uuid"]
        yield from self._torn_before(math.inf)
        yield from self._end_turn()

    def _torn_before(self, line: float) -> Iterator[HistoryStep]:
        """Yield a notice of the torn lines before this one, once there is a turn to hold it."""
        if self._ending and (count := bisect_left(self._torn, line)):
            yield HistoryStep(self._at, torn_notice(self._records.file, self._torn[:count]))
            del self._torn[:count]

    def _advance(self, record: Frame) -> None:
        """Move the clock on, never back, though a background subagent's work is out of order."""
        if stamp := record.get("timestamp"):
            self._at = max(self._at, datetime.fromisoformat(stamp).timestamp())

    def _end_turn(self) -> Iterator[HistoryStep]:
        if self._ending:
            yield HistoryStep(
                self._at, pe.SessionReached(session_id=self._session.id, anchor=self._anchor)
            )
            yield HistoryStep(self._at, self._ending)
        self._ending = None
        self._messages.forget_calls()

    def _replay_record(self, record: Frame, opening: Prompt | pe.Woke | None) -> _ReplayedEvents:
        if opening is None and self._ending is None and record["type"] == "assistant":
            opening = pe.Woke()
        if opening:
            # A slash command may have nothing to say, where a prompt expects a reply.
            is_command = isinstance(opening, Prompt) and opening.text.startswith("/")
            self._ending = pe.TurnComplete() if is_command else Interrupted()
            yield opening
        if self._ending:
            yield from (e for e in self._events(record) if not isinstance(e, pe.ModeChanged))

    def _events(self, record: Frame) -> _ReplayedEvents:
        match record:
            case {"isApiErrorMessage": True, "message": {"content": content}}:
                self._ending = pe.Error(message=text_of(content))
            case {"type": "assistant", "message": {"model": "<synthetic>"}}:
                pass
            case {"type": "assistant", "message": {"content": content}}:
                yield from self._messages.assistant(content, None)
                for block in blocks_of(content):
                    self._ending = pe.TurnComplete() if block["type"] == "text" else Interrupted()
                    if block.get("name") == "ExitPlanMode":
                        yield from reply(block["input"].get("plan", ""))
            case {"type": "user", "toolUseResult": {"questions": _, "answers": answers}}:
                yield pe.Notice(text="\n".join(f"{q} → {answer}" for q, answer in answers.items()))
            case {"type": "user"} | {"subtype": "local_command"}:
                yield from self._results(record)
                if (text := _typed(_content(record))).startswith(_OUTPUT):
                    self._ending = pe.TurnComplete()
                    yield from command_output(_OUTPUT_TAG.sub("", text))
                elif text.startswith(_INTERRUPTION):
                    self._ending = Interrupted()
            case {"attachment": {"commandMode": "prompt", "prompt": content}}:
                yield Prompt(text=_typed(content))
            case {"subtype": "compact_boundary", "compactMetadata": {"trigger": "auto"}}:
                yield COMPACTED

    def _results(self, record: Frame) -> Iterator[pe.ProviderEvent]:
        content, details = _content(record), record.get("toolUseResult")
        agent_id = details.get("agentId") if isinstance(details, dict) else None
        for block in blocks_of(content):
            call_id = block.get("tool_use_id", "")
            if file := self._subagents.get(call_id) or self._subagents.get(f"agent-{agent_id}"):
                yield from self._subagent(file, call_id)
        yield from self._messages.results(content, details)

    def _subagent(self, file: Path, call_id: str) -> Iterator[pe.ProviderEvent]:
        self._subagents = {key: each for key, each in self._subagents.items() if each != file}
        records = SessionRecords(file, of_subagent=True)
        if records.torn:
            yield torn_notice(file, records.torn)
        for number, record in records.live():
            with records.reading(number):
                self._advance(record)
                if record["type"] == "assistant":
                    yield from self._messages.assistant(_content(record), call_id)
                elif record["type"] == "user":
                    yield from self._results(record)


def _opening(record: Frame) -> Prompt | pe.Woke | None:
    """Return the prompt or wake-up with which this record begins a turn, if it does."""
    match record:
        case {"origin": {"kind": "task-notification"}, "type": "user"}:
            return pe.Woke()
        case {"isMeta": True} | {"isCompactSummary": True}:
            return None
        case {"type": "user"} | {"subtype": "local_command"}:
            text = _typed(_content(record))
        case _:
            return None
    if text.startswith("<task-notification>"):
        return pe.Woke()
    if text.startswith("<command-"):
        text = f"{_inside('command-name', text)} {_inside('command-args', text)}".strip()
    elif text.startswith("<bash-input>"):
        text = f"!{_inside('bash-input', text)}"
    is_prompt = text.strip() and not text.startswith((*_OUTPUT, _INTERRUPTION))
    return Prompt(text=text) if is_prompt else None


def _content(record: Frame) -> object:
    return record.get("message", record)["content"]


def _typed(content: object) -> str:
    """A user message without its tool results, and the context that Claude Code put beside it."""
    blocks = blocks_of(content)
    if any(block["type"] == "tool_result" for block in blocks):
        return ""
    return text_of([typed for block in blocks if (typed := _without_context(block))])


def _without_context(block: Frame) -> Frame | None:
    text = block.get("text", "")
    if not (context := _ADDED_CONTEXT.match(text)):
        return block
    return block | {"text": text[context.end() :]} if context.end() < len(text) else None


def _inside(tag: str, text: str) -> str:
    return text.partition(f"<{tag}>")[2].partition(f"</{tag}>")[0]


def _subagent_files(folder: Path) -> dict[str, Path]:
    """Index the subagents' files by name, and by the call that started each if that is known."""
    files = {file.stem: file for file in folder.glob("agent-*.jsonl")}
    for file in list(files.values()):
        with suppress(OSError):
            about = json_lines.decode(file.with_suffix(".meta.json").read_bytes()) or {}
            files[str(about.get("toolUseId"))] = file
    return files
