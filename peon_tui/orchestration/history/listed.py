"""Finds the conversations of the agents that must be started and asked for them."""

import asyncio
import contextlib
import os
from collections import defaultdict
from collections.abc import AsyncIterator, Callable, Iterator, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.safe_text import pluralise
from peon_tui.orchestration.projects import Projects
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.history import HistoryStep, ListedSession, NoHistory, SessionLister
from peon_tui.store.store import Store

OpenLister = Callable[[], AbstractAsyncContextManager[SessionLister]]
LISTING_SECONDS, SECONDS_PER_FOLDER = 15, 2
"""How long an agent that was not asked for by name may hold up the others."""


@dataclass(frozen=True)
class ListedConversation:
    """A session that a running agent has listed."""

    agent: str
    lister: SessionLister
    session: ListedSession


@dataclass
class Listing:
    conversations: list[ListedConversation] = field(default_factory=list)
    problems: list[tuple[str, str]] = field(default_factory=list)
    """Each agent whose conversations are not all here, and the reason."""


@contextlib.asynccontextmanager
async def list_conversations(
    listers: Mapping[str, OpenLister], store: Store, projects: Projects, *, insist: bool
) -> AsyncIterator[Listing]:
    """Start the agents, and keep them running for the block. With `insist`, a failure is raised.

    To replay a session, an agent opens its folder and runs the hooks and plugins that are there.
    So only the conversations in trusted projects are listed.
    """

    async def is_trusted(folder: str) -> bool:
        with contextlib.suppress(PeonError, ConfigError):
            return os.path.isdir(folder) and await projects.is_trusted(await projects.root(folder))
        return False

    async def ask(agent: str) -> None:
        try:
            async with asyncio.timeout(None if insist else LISTING_SECONDS) as limit:
                lister = await running.enter_async_context(listers[agent]())
                if (when := limit.when()) is not None:
                    limit.reschedule(when + SECONDS_PER_FOLDER * len(folders))
                sessions = await lister.sessions(folders)
        except TimeoutError:
            why = f"it was slow to answer. `peon import --agent {agent}` waits longer."
            listing.problems.append((agent, f"Left out {agent}'s conversations: {why}"))
            return
        except (NoHistory, AgentError) as error:
            if insist:
                raise
            if isinstance(error, AgentError):
                listing.problems.append((agent, f"Left out {agent}'s conversations: {error}"))
            return
        by_folder: dict[str, list[ListedSession]] = defaultdict(list)
        for session in sessions:
            by_folder[session.cwd].append(session)
        for folder, here in by_folder.items():
            if await is_trusted(folder):
                found.update({s.id: ListedConversation(agent, lister, s) for s in here})
            elif new := sum([await store.thread_of_session(s.id) is None for s in here]):
                left = f"Left out {pluralise(new, 'conversation')} with {agent} in {folder}"
                why = "run `peon trust` there first" if os.path.isdir(folder) else "it has gone"
                listing.problems.append((agent, f"{left}: {why}."))

    listing = Listing()
    found: dict[str, ListedConversation] = {}
    folders = [each for each in await projects.trusted() if listers and await is_trusted(each)]
    async with contextlib.AsyncExitStack() as running:
        await asyncio.gather(*map(ask, listers))
        listing.conversations = sorted(found.values(), key=lambda each: each.session.modified)
        yield listing


def steps_after(steps: Iterator[HistoryStep], prompts: Sequence[str]) -> Iterator[HistoryStep]:
    """Yield the turns that follow those prompts, or none if the steps do not begin with them.

    A replay has no times, so only its prompts tell which turns a thread already has.
    """
    expected = iter(prompts)
    for step in steps:
        if isinstance(step.what, Prompt):
            if (prompt := next(expected, None)) is None:
                yield step
                yield from steps
            elif prompt.strip() not in step.what.text:  # a briefing may stand before it
                return
