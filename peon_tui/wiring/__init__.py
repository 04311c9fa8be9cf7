"""The only place where concrete parts meet, and where the command line gets the API.

This module loads each part only when it is asked for. So a command that needs no engine, and a
window before its first frame, pay for none.
"""

from __future__ import annotations

import importlib
from contextlib import AbstractAsyncContextManager
from typing import TYPE_CHECKING, Any, Literal

from peon_tui.config import Config, Role

if TYPE_CHECKING:
    from peon_tui.api import Api
    from peon_tui.api.doctor import DoctorApi
    from peon_tui.domain.latest_words import LatestWords
    from peon_tui.domain.messages import Entry
    from peon_tui.domain.search_terms import SearchHit
    from peon_tui.domain.state import Thread

Stage = Literal["list", "thread", "turn"]
_LOADED_FOR: dict[Stage, tuple[str, ...]] = {
    "list": (
        "wiring.local_api",
        "services.events",
        "services.host",
        "services.status",
        "services.threads",
    ),
    "thread": (
        "services.agents",
        "services.drafts",
        "services.projects",
        "services.transcripts",
        "services.turns",
        "wiring.agents",
    ),
    "turn": (
        "orchestration.checks.forecaster",
        "orchestration.reactors.provider_reactor",
        "orchestration.steps.check_step",
        "orchestration.steps.worktree_step",
    ),
}


def open_api(config: Config, role: Role = "command") -> AbstractAsyncContextManager[Api]:
    """Open the API on this machine's store. Leaving it stops the turns that it still runs."""
    from peon_tui.wiring.local_api import open_local_api

    return open_local_api(config, role=role)


def load_for(stage: Stage) -> None:
    """Import most of what it takes to list threads, show one, or run a turn.

    A window calls this in a thread, since an import at first use would hold up its keys.
    """
    for name in _LOADED_FOR[stage]:
        importlib.import_module(f"peon_tui.{name}")


def has_journalled_operations(config: Config) -> bool:
    """Whether some change to files has begun, whose end has not been told to the user."""
    return any((config.paths.data / "operations").glob("*.*"))


def doctor_for(config: Config) -> DoctorApi:
    """Give `Api.doctor` alone, which works even when the store cannot be opened."""
    from peon_tui.services.doctor import DoctorService
    from peon_tui.wiring.agents import build_adapter

    return DoctorService(config, lambda name, listener: build_adapter(config, name, listener))


def agent_name(config: Config, name: str | None = None) -> str:
    """Answer as `Api.agents.choose` does, without opening the API."""
    from peon_tui.providers.presets import choose_agent

    return choose_agent(config, name).name


def installed_agent_names(config: Config) -> list[str]:
    """Name the agents of `Api.agents.installed`, without opening the API."""
    from peon_tui.providers.presets import installed_agents

    return [agent.name for agent in installed_agents(config)]


async def latest_thread_ids(config: Config, limit: int) -> list[str]:
    """Give the ids of `Api.threads.page`, without starting the engine."""
    from peon_tui.store.store import Store

    async with Store.open(config.paths.data, guest=True) as store:
        return [thread.id for thread in await store.threads(limit)]


async def stored_threads(config: Config, *, archived: bool = False) -> list[dict[str, Any]] | None:
    """Read the threads as plain JSON, without the models. None means that the API must do it."""
    from peon_tui.store import listing

    return await listing.stored_threads(config.paths.data, archived=archived)


async def stored_board(
    config: Config, since: float
) -> list[tuple[dict[str, Any], LatestWords]] | None:
    """Read the board's threads as `stored_threads` does, each with its latest words."""
    from peon_tui.store import listing

    return await listing.stored_board(config.paths.data, since)


async def stored_hits(config: Config, text: str, limit: int, words: bool) -> list[SearchHit] | None:
    """Answer as `Api.transcripts.search` does. None means that the API must do it."""
    from peon_tui.store import lookups

    return await lookups.stored_hits(config.paths.data, text, limit, words)


async def stored_cwd(config: Config, prefix: str) -> str | None:
    """Give the `cwd` of `Api.threads.find`. None means that the API must do it."""
    from peon_tui.store import lookups

    # A change to files that is in the journal may yet move the thread.
    if has_journalled_operations(config):
        return None
    return await lookups.stored_cwd(config.paths.data, prefix)


async def stored_transcript(config: Config, prefix: str) -> tuple[Thread, list[Entry]] | None:
    """Find a thread and its entries, without the engine. None means that the API must do it."""
    from peon_tui.logs import logging_to
    from peon_tui.services.transcripts import TranscriptService
    from peon_tui.store import lookups
    from peon_tui.store.store import Store

    if not await lookups.needs_no_recovery(data := config.paths.data):
        return None
    async with Store.open(data, guest=True) as store:
        with logging_to(data / "logs"):
            thread = await store.find_thread(prefix)
            return thread, await TranscriptService(store).entries(thread.id)


async def worktree_size(folder: str) -> int | None:
    """Answer as `Api.status.worktree_size` does, without opening the API."""
    from peon_tui.git.worktrees.disk_usage import disk_usage

    return await disk_usage(folder)
