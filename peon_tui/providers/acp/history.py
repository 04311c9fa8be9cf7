"""An ACP agent's past conversations: `session/list` names them, and `session/load` replays each."""

import asyncio
import contextlib
import itertools
import time
from collections.abc import AsyncIterator, Iterator, Sequence
from datetime import datetime
from pathlib import Path

from peon_tui.domain import provider_events as pe
from peon_tui.domain.messages import Prompt
from peon_tui.providers.acp import failures
from peon_tui.providers.acp.connection import AcpConnection
from peon_tui.providers.acp.content import text_of
from peon_tui.providers.acp.dialects import Dialect, dialect_of
from peon_tui.providers.acp.login import chosen_method, login_hint
from peon_tui.providers.acp.translator import AcpTranslator
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.conversation import Frame
from peon_tui.providers.history import (
    DamagedHistory,
    HistoryStep,
    ListedSession,
    NoHistory,
    PastTranscript,
    SessionLister,
)
from peon_tui.providers.jsonrpc import RpcError
from peon_tui.providers.presets import Agent

_CONTENT = ("agent_message_chunk", "agent_thought_chunk", "tool_call", "tool_call_update", "plan")


class AcpHistory(SessionLister):
    def __init__(self, connection: AcpConnection) -> None:
        self._connection, self._agent = connection, connection.agent

    @classmethod
    @contextlib.asynccontextmanager
    async def open(cls, agent: Agent) -> AsyncIterator["AcpHistory"]:
        async with AcpConnection.open(agent) as connection:
            offers = connection.handshake.offers
            if not (offers("sessionCapabilities", "list") and offers("loadSession")):
                raise NoHistory(f"{agent.name} does not list its conversations.")
            yield cls(connection)

    async def sessions(self, folders: Sequence[str]) -> list[ListedSession]:
        # Asked for all, some agents list only those of the folder that they run in.
        found = {session.id: session async for session in self._pages({})}
        for folder in folders:
            found |= {session.id: session async for session in self._pages({"cwd": folder})}
        return list(found.values())

    async def load(self, session: ListedSession) -> PastTranscript:
        connection, named = self._connection, {"sessionId": session.id}
        replay: list[Frame] = []
        connection.on_update = replay.append
        try:
            await self._request("session/load", named | {"cwd": session.cwd, "mcpServers": []})
        except AgentError as error:
            raise DamagedHistory(session.file, str(error).removesuffix(".")) from error
        finally:
            connection.on_update = lambda params: None
        if connection.handshake.offers("sessionCapabilities", "close"):
            with contextlib.suppress(AgentError):  # it only frees the agent's memory
                await connection.request("session/close", named)
        updates = [each.get("update") for each in replay if each.get("sessionId") == session.id]
        told = await asyncio.to_thread(list, _told(updates, session, dialect_of(self._agent)))
        steps = (HistoryStep(session.modified, what) for what in told)
        return PastTranscript(session.cwd, session.title, steps)

    async def _pages(self, scope: Frame) -> AsyncIterator[ListedSession]:
        cursors: set[str] = set()
        while True:
            page = await self._request("session/list", scope)
            for entry in listed if isinstance(listed := page.get("sessions"), list) else []:
                match entry:
                    case {"sessionId": str(session_id), "cwd": str(cwd)}:
                        label = Path(f"{self._agent.name}'s session {session_id}")
                        title = str(entry.get("title") or "")
                        yield ListedSession(session_id, label, _modified(entry), cwd, title)
            if not isinstance(cursor := page.get("nextCursor"), str) or cursor in cursors:
                return
            cursors.add(cursor)
            scope = scope | {"cursor": cursor}

    async def _request(self, method: str, params: Frame) -> Frame:
        connection, agent = self._connection, self._agent
        try:
            try:
                return await connection.request(method, params)
            except RpcError as error:
                chosen = chosen_method(agent, connection.handshake)
                if not (chosen and failures.needs_login(error)):
                    raise
                await connection.request("authenticate", {"methodId": chosen.id})
                return await connection.request(method, params)
        except RpcError as error:
            raise failures.explain(
                error, agent.name, login_hint(agent, connection.handshake)
            ) from error


def _modified(entry: Frame) -> float:
    try:
        return datetime.fromisoformat(entry["updatedAt"]).timestamp()
    except (KeyError, TypeError, ValueError):
        return time.time()


def _told(
    replay: Sequence[object], session: ListedSession, dialect: Dialect
) -> Iterator[Prompt | pe.ProviderEvent]:
    """Cut a replay into turns. It does not mark them, so each message of the user's begins one."""
    translator, in_turn = AcpTranslator(session.cwd, 0), False
    kinds = (*_CONTENT, "user_message_chunk")
    updates = (u for u in replay if isinstance(u, dict) and u.get("sessionUpdate") in kinds)
    for (from_user, _), group in itertools.groupby(updates, _speaker):
        run = list(group)
        if from_user:
            if in_turn:
                yield pe.TurnComplete()
            translator.begin_prompt()
            yield Prompt(text="".join(text_of(update.get("content")) for update in run))
        elif not in_turn:
            yield pe.Woke()
        if from_user or not in_turn:
            in_turn = True
            yield pe.SessionReached(session_id=session.id)
        for update in [] if from_user else run:
            try:
                if standard := dialect.rewrite(update):
                    yield from translator.translate(standard)
            except (LookupError, TypeError, ValueError, AttributeError):
                yield pe.Notice(text="A part of this turn could not be read.", level="warning")
    if in_turn:
        yield pe.TurnComplete()


def _speaker(update: Frame) -> tuple[bool, object]:
    from_user = update["sessionUpdate"] == "user_message_chunk"
    return from_user, update.get("messageId") if from_user else None
