"""The user's past Codex conversations, replayed through the translator of live ones."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.domain.turns import Usage
from peon_tui.providers import json_lines
from peon_tui.providers.codex import failures
from peon_tui.providers.codex.history.recorded_items import RecordedItems, camel, camel_cased
from peon_tui.providers.codex.history.rollouts import TORN, Rollout, RolloutRecord, Rollouts
from peon_tui.providers.codex.translator import CodexTranslator, Events
from peon_tui.providers.conversation import Frame
from peon_tui.providers.history import (
    DamagedHistory,
    HistoryStep,
    Interrupted,
    PastSession,
    PastTranscript,
    lines_of,
    torn_notice,
)

_EDITOR_CONTEXT = re.compile(r"\A\s*(?:# .*?\n)?## My request(?: for Codex)?:\s*(?=\S)", re.DOTALL)
"""Matches the open files and selections that Codex's editor and app put ahead of a prompt."""


class CodexHistory:
    def __init__(self, env: Mapping[str, str]) -> None:
        self._home = Path(env.get("CODEX_HOME") or Path(env.get("HOME") or Path.home(), ".codex"))

    def sessions(self) -> list[PastSession]:
        found = []
        for session_id, file in self._rollouts.latest.items():
            # Codex does not resume an archived session. A damaged one is for `read` to report.
            with suppress(DamagedHistory):
                if file.parent.name == "archived_sessions" or Rollout.open(file).is_subagent:
                    continue
            with suppress(FileNotFoundError):
                found.append(PastSession(session_id, file, file.stat().st_mtime))
        return found

    def file_of(self, session_id: str) -> Path | None:
        return self._rollouts.latest.get(session_id)

    def is_message(self, record: Frame) -> bool:
        return bool(record["type"] == "response_item")

    def read(self, session: PastSession) -> PastTranscript:
        rollout = Rollout.open(session.file)
        cwd = rollout.folder()
        steps = _RolloutReplay(self._rollouts, rollout, cwd).steps()
        return PastTranscript(cwd, self._titles.get(session.id, ""), steps)

    def resume_arguments(self, session_id: str) -> list[str]:
        # Its background server would hold on to the session after the app has closed.
        return ["resume", "--no-daemon", session_id]

    @cached_property
    def _rollouts(self) -> Rollouts:
        return Rollouts(self._home)

    @cached_property
    def _titles(self) -> dict[str, str]:
        titles = {}
        with suppress(DamagedHistory):
            for _, line in lines_of(self._home / "session_index.jsonl"):
                match json_lines.decode(line):
                    case {"id": str(session_id), "thread_name": str(title)}:
                        titles[session_id] = title
        return titles


class _RolloutReplay:
    """Replays a rollout as turns. An end is held until the next turn, for late results."""

    def __init__(self, rollouts: Rollouts, rollout: Rollout, cwd: str) -> None:
        self._rollouts, self._rollout, self._cwd = rollouts, rollout, cwd
        self._session = rollout.header["id"]
        self._translator = CodexTranslator(self._session, cwd, is_new=True)
        self._items = RecordedItems(cwd)
        self._at = 0.0
        self._in_turn = False
        self._marks_turns = False
        """Whether the file marks turns. In the oldest, each prompt begins one."""
        self._reviewing = False
        self._ending: list[HistoryStep] = []
        self._early: list[HistoryStep] = []
        """Steps that await their turn: a compaction is recorded ahead of its prompt."""

    def steps(self) -> Iterator[HistoryStep]:
        try:
            for record in self._rollouts.records(self._rollout):
                yield from self._replay(record)
        except (AttributeError, LookupError, TypeError, ValueError) as error:
            reason = f"a record is not in the form that Codex writes ({type(error).__name__})"
            raise DamagedHistory(self._rollout.file, reason) from error
        yield from self._end_turn()

    def _replay(self, record: RolloutRecord) -> Iterator[HistoryStep]:
        match record.payload["type"], self._items.item_in(record.payload):
            case "task_started", _:
                if self._ending or not self._reviewing:
                    yield from self._end_turn()
                self._marks_turns = True
            case "task_complete" | "turn_aborted", _:
                anchor = record.payload.get("turn_id") or ""
                reached = pe.SessionReached(session_id=self._session, anchor=anchor)
                self._ending = [
                    HistoryStep(record.at, reached),
                    HistoryStep(record.at, _outcome(record.payload)),
                ]
            case _, {"type": "enteredReviewMode", "userFacingHint": subject}:
                yield from self._end_turn()
                yield from self._prompt(record.at, f"/review {subject or ''}")
                self._reviewing = True
            case _, {"type": "userMessage", "content": content}:
                if self._ending or not self._marks_turns:
                    yield from self._end_turn()
                if not self._reviewing:
                    yield from self._prompt(record.at, _prompt_text(content))
            case _, item:
                events = self._events(self._session, record, item)
                if record.inherited:
                    events = map(_without_usage, events)
                yield from self._in_a_turn(record.at, events)

    def _prompt(self, at: float, text: str) -> Iterator[HistoryStep]:
        self._in_turn, self._at = True, at
        early, self._early = self._early, []
        yield HistoryStep(at, Prompt(text=text.strip()))
        yield from (step._replace(at=at) for step in early)

    def _wake(self, at: float) -> Iterator[HistoryStep]:
        early, self._early = self._early, []
        self._in_turn, self._at = True, at
        yield HistoryStep(early[0].at if early else at, pe.Woke())
        yield from early

    def _in_a_turn(self, at: float, events: Iterable[pe.ProviderEvent]) -> Iterator[HistoryStep]:
        for event in events:
            if not self._in_turn:
                if event.type == "UsageReported" and not event.usage.tokens:
                    continue
                if isinstance(event, pe.Notice | pe.UsageReported):
                    self._early.append(HistoryStep(at, event))
                    continue
                yield from self._wake(at)
            self._at = at
            yield HistoryStep(at, event)

    def _end_turn(self) -> Iterator[HistoryStep]:
        if self._early:
            yield from self._wake(self._early[-1].at)
        if self._in_turn:
            reached = HistoryStep(self._at, pe.SessionReached(session_id=self._session))
            outcome = HistoryStep(
                self._at, Interrupted() if self._marks_turns else pe.TurnComplete()
            )
            yield from self._ending or [reached, outcome]
        self._in_turn, self._reviewing, self._ending = False, False, []

    def _events(self, thread: str, record: RolloutRecord, item: Frame | None) -> Events:
        translator = self._translator
        if record.payload["type"] == TORN:
            yield torn_notice(record.payload["file"], [record.payload["line"]])
        elif item and item["type"] == "planUpdate":
            plan = [step | {"status": camel(step["status"])} for step in item["plan"]]
            yield from translator.translate("turn/plan/updated", {"threadId": thread, "plan": plan})
        elif item:
            known = len(translator.threads)
            yield from translator.translate("item/completed", {"threadId": thread, "item": item})
            for subagent in list(translator.threads)[known:]:
                yield from self._subagent(subagent)
        elif record.payload["type"] == "token_count" and (info := record.payload.get("info")):
            params = {"threadId": thread, "tokenUsage": _token_usage(info)}
            yield from translator.translate("thread/tokenUsage/updated", params)

    def _subagent(self, thread: str) -> Events:
        """Replay all of a subagent's work at once. A missing or damaged file is skipped."""
        with suppress(DamagedHistory):
            file = self._rollouts.latest.get(thread)
            if file and not (rollout := Rollout.open(file)).is_copy:
                items = RecordedItems(self._cwd)
                for record in rollout.records():
                    yield from self._events(thread, record, items.item_in(record.payload))
        params = {"threadId": thread, "turn": {"status": "completed"}}
        yield from self._translator.translate("turn/completed", params)


def _without_usage(event: pe.ProviderEvent) -> pe.ProviderEvent:
    """Drop the cost of a fork's earlier turns, which counts toward the session that ran them."""
    return event.but(usage=Usage()) if isinstance(event, pe.UsageReported) else event


def _outcome(end: Frame) -> pe.TurnComplete | pe.Error | Interrupted:
    if end["type"] == "turn_aborted":
        return Interrupted()
    return failures.failure(end["error"], None) if end.get("error") else pe.TurnComplete()


def _prompt_text(content: list[Frame]) -> str:
    text = "\n".join(part["text"] for part in content if part["type"] == "text")
    return _EDITOR_CONTEXT.sub("", text) or "(an image)"


def _token_usage(info: Frame) -> Frame:
    return {
        "total": camel_cased(info["total_token_usage"]),
        "last": camel_cased(info["last_token_usage"]),
        "modelContextWindow": info.get("model_context_window"),
    }
