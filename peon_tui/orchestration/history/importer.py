"""Brings in the conversations that the user has had in the agents' own apps.

A session becomes a thread once, whether peon imported it or made it, and a deleted thread stays
deleted. A new thread appears whole or not at all. A session that has grown adds its new turns to
its thread, unless that has gone on without it.
"""

import asyncio
import contextlib
import fcntl
import os
import re
from collections.abc import AsyncGenerator, AsyncIterator, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol
from weakref import WeakValueDictionary

from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.commands import CopyTurns, DiscardStaged, StageEntries
from peon_tui.domain.description_prompts import OPENING
from peon_tui.domain.messages import Entry, Prompt, ToolCall, TurnEnd, UserText
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.rules.projector import title_from
from peon_tui.domain.state import Setup, Thread
from peon_tui.domain.turn_batches import ImportResult, TurnBatch
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.orchestration.history.listed import ListedConversation, steps_after
from peon_tui.orchestration.history.replay import HistoryReplay
from peon_tui.orchestration.projects import Projects
from peon_tui.providers.history import (
    AgentHistory,
    DamagedHistory,
    HistoryStep,
    PastSession,
    PastTranscript,
    may_have_grown,
)
from peon_tui.store.database import as_store_errors
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

_READ_AT = Note("session file's time when last read", float)
_LAST_WORDS_SECONDS = 3
"""An agent that is stopped records that, and its unfinished reply, after the turn has ended."""
_START_SECONDS = 60
_COMMAND = re.compile(r"!|/[\w:-]+(?:\s|$)")


class HistoryFactory(Protocol):
    def __call__(self, only: str | None = None) -> dict[str, AgentHistory]:
        """Make a reader of the present files of each agent whose records peon can read."""


@dataclass(frozen=True)
class PastConversation:
    """A session that was found among an agent's files."""

    agent: str
    history: AgentHistory
    session: PastSession


Importable = PastConversation | ListedConversation


@dataclass(frozen=True)
class ImportReport:
    """What became of one conversation."""

    conversation: Importable
    result: ImportResult
    problem: str = ""


class HistoryImporter:
    """Makes threads from the agents' session files, and keeps them up to date."""

    def __init__(
        self,
        engine: OrchestrationEngine,
        store: Store,
        projects: Projects,
        histories: HistoryFactory,
    ) -> None:
        self._engine, self._store, self._projects = engine, store, projects
        self.histories = histories
        self._roots: dict[str, str] = {}
        self._files: dict[str, Path] = {}
        """By session, since finding one can mean listing thousands."""
        self._refreshing: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def find(self, agent: str | None = None) -> list[PastConversation]:
        """List the conversations, oldest first: search takes the last stored for the newest."""

        def find() -> list[PastConversation]:
            histories = self.histories()
            found: dict[str, PastConversation] = {}
            for name in [agent] if agent else histories:
                for session in histories[name].sessions():
                    # Two agents in config.toml may be the same program, with the same files.
                    found.setdefault(session.id, PastConversation(name, histories[name], session))
            return sorted(found.values(), key=lambda each: each.session.modified)

        return await asyncio.to_thread(find)

    async def is_new(self, conversation: PastConversation) -> bool:
        return await self._store.thread_of_session(conversation.session.id) is None

    async def run(self, conversations: Sequence[Importable]) -> AsyncGenerator[ImportReport, None]:
        """Import each in turn. Reading takes the interpreter for long stretches."""
        with self._alone():
            for thread_id in await self._store.staged():
                await self._engine.dispatch(DiscardStaged(thread_id=thread_id))
            for conversation in conversations:
                try:
                    yield ImportReport(conversation, await self._import(conversation))
                except DamagedHistory as error:
                    yield ImportReport(conversation, "damaged", str(error))

    async def refresh(self, thread_id: str, *, find_again: bool = False) -> None:
        """Add the turns that a thread has had in its agent's own app, if their file can be read.

        After the thread's next prompt, they could no longer take their place in it.
        `find_again` is slower, and notices a session that has gone on in another file.
        """
        async with self._refreshing.setdefault(thread_id, asyncio.Lock()):
            thread = await self._engine.thread(thread_id)
            if not (thread and (session := thread.sessions.get(thread.agent))) or thread.busy:
                return
            if (last := await self.last_turn_in(thread, session.id)) is None:
                return
            if find_again:
                self._files.pop(session.id, None)
            since = last.at + (0 if thread.outcome == "completed" else _LAST_WORDS_SECONDS)
            with contextlib.suppress(DamagedHistory, Rejected, OSError):
                if grown := await asyncio.to_thread(self._grown, thread.agent, session.id, since):
                    await self._update(thread, grown)

    def _grown(self, agent: str, session_id: str, since: float) -> PastConversation | None:
        if (history := self.histories(agent).get(agent)) is None:
            return None
        file = self._files.get(session_id)
        if not (file := file if file and file.exists() else history.file_of(session_id)):
            return None
        self._files[session_id] = file
        found = PastConversation(
            agent, history, PastSession(session_id, file, file.stat().st_mtime)
        )
        return found if may_have_grown(history, file, since) else None

    async def catch_up(self, thread: Thread, conversation: Importable) -> int:
        """Add the turns that the session has had since the thread's last, and count them."""
        session = conversation.session
        last = await self.last_turn_in(thread, session.id)
        if not (last and isinstance(last.message, TurnEnd)):
            return 0
        if isinstance(conversation, PastConversation):
            sent = await self._unfinished_prompt(thread)
            steps = _without_echo((await _transcript(conversation)).steps, sent)
            self._files[session.id] = session.file
        elif session.modified > last.at + _LAST_WORDS_SECONDS:
            sent, prompts = None, _prompts(await self._store.entries(thread.id))
            steps = steps_after((await _transcript(conversation)).steps, prompts)
        else:
            return 0
        # The last import may have come in the middle of a turn.
        replay = HistoryReplay(thread, last.at, mid_turn=last.message.summary.copied and not sent)
        latest = thread.turns
        async for batch in _in_thread(replay.batches(steps)):
            await self._engine.dispatch(CopyTurns(thread_id=thread.id, batch=batch))
            latest = batch.last_turn.number
        await _READ_AT.write(self._store, thread.id, session.modified)
        return latest - thread.turns

    async def _unfinished_prompt(self, thread: Thread) -> Entry | None:
        turns = await self._store.turns(thread.id)
        if not turns or turns[-1].outcome == "completed" or turns[-1].copied:
            return None
        first = turns[-1].first_index
        [opening] = await self._store.entries(thread.id, first, first + 1)
        return opening if isinstance(opening.message, UserText) else None

    async def last_turn_in(self, thread: Thread, session_id: str) -> Entry | None:
        """Find the end of the last turn, if the agent would go on from it in that session."""
        session = thread.sessions.get(thread.agent)
        if not session or session.id != session_id or session.fork or not session.seen:
            return None
        end, *later = await self._store.entries(thread.id, session.seen - 1, thread.size)
        # A turn that never reached an agent has no session.
        ends = (entry.message for entry in later if isinstance(entry.message, TurnEnd))
        return None if any(other.summary.session for other in ends) else end

    async def _import(self, conversation: Importable) -> ImportResult:
        session = conversation.session
        if (thread_id := await self._store.thread_of_session(session.id)) is None:
            return await self._create(conversation)
        thread = await self._store.thread(thread_id)
        with contextlib.suppress(Rejected):
            if thread and await self._update(thread, conversation):
                return "updated"
        return "unchanged"

    async def _update(self, thread: Thread, conversation: Importable) -> int:
        if thread.busy or thread.background:
            return 0
        read_at = await _READ_AT.read(self._store, thread.id)
        unread = read_at != conversation.session.modified
        return await self.catch_up(thread, conversation) if unread else 0

    async def _create(self, conversation: Importable) -> ImportResult:
        session, thread_id = conversation.session, new_id()
        transcript = await _transcript(conversation)
        setup = Setup(project="", cwd=transcript.cwd, agent=conversation.agent)
        blank = Thread(id=thread_id, created_at=0, updated_at=0, **dict(setup))
        batches = _in_thread(HistoryReplay(blank).batches(transcript.steps))
        if (last := await anext(batches, None)) is None or _is_housekeeping(last.entries):
            return "empty"
        if _first_request(last.entries).startswith(OPENING):  # peon's own request for a draft
            return "empty"
        if not os.path.isabs(setup.cwd):
            raise DamagedHistory(session.file, "it does not name its folder")
        title = title_from(transcript.title or _first_request(last.entries))
        setup = setup.but(project=await self._root(setup.cwd), title=title)
        began = last.entries[0].at
        try:
            async for batch in batches:
                await self._engine.dispatch(StageEntries(thread_id=thread_id, entries=last.entries))
                last = batch
        except BaseException:
            self._engine.post(DiscardStaged(thread_id=thread_id))
            raise
        await self._engine.dispatch(
            CopyTurns(thread_id=thread_id, at=began, setup=setup, batch=last)
        )
        await _READ_AT.write(self._store, thread_id, session.modified)
        return "imported"

    async def _root(self, folder: str) -> str:
        if folder not in self._roots:
            self._roots[folder] = await self._projects.root(folder)
        return self._roots[folder]

    @contextlib.contextmanager
    def _alone(self) -> Iterator[None]:
        """With the lock held, whatever is staged was left by an import that was killed."""
        with as_store_errors(file := self._store.folder / "import.lock"):
            lock = file.open("w")
        with lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise PeonError("Another import is running. Let it finish first.") from None
            yield


async def _transcript(conversation: Importable) -> PastTranscript:
    if isinstance(conversation, ListedConversation):
        return await conversation.lister.load(conversation.session)
    return await asyncio.to_thread(conversation.history.read, conversation.session)


async def _in_thread(batches: Iterator[TurnBatch]) -> AsyncIterator[TurnBatch]:
    while batch := await asyncio.to_thread(next, batches, None):
        yield batch


def _without_echo(steps: Iterator[HistoryStep], sent: Entry | None) -> Iterator[HistoryStep]:
    """The agent may have recorded peon's own prompt after peon last heard from it."""
    for step in steps:
        if sent and isinstance(step.what, Prompt) and 0 <= step.at - sent.at < _START_SECONDS:
            # A briefing may stand before it.
            is_echo, sent = step.what.text.strip().endswith(sent.message.text.strip()), None
            if is_echo:
                continue
        yield step


def _prompts(entries: Sequence[Entry]) -> list[str]:
    return [entry.message.text for entry in entries if isinstance(entry.message, UserText)]


def _first_request(entries: Sequence[Entry]) -> str:
    """The first prompt, and by choice one that is not a command such as /model or !ls."""
    return min(_prompts(entries), key=lambda text: bool(_COMMAND.match(text)), default="")


def _is_housekeeping(entries: Sequence[Entry]) -> bool:
    """Opening an agent only to type /login or /usage leaves a session too."""
    return all(text.startswith("/") and " " not in text for text in _prompts(entries)) and not any(
        isinstance(entry.message, ToolCall) for entry in entries
    )
