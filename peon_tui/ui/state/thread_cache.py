"""Holds the state of every thread that a window knows, for all of its widgets to read.

It is filled from the store a page at a time, and kept current by commits. Those that merely
lengthen a message do not reach its listeners, so streaming costs them nothing.
"""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from peon_tui.domain.basics import PeonError
from peon_tui.domain.board import ThreadSummary, summarise
from peon_tui.ui.state.shell_outputs import ShellOutputs
from peon_tui.ui.widgets.status_badge import StatusBadge, has_news

if TYPE_CHECKING:
    from peon_tui.api import Api
    from peon_tui.domain.events import Commit
    from peon_tui.domain.limits import PlanLimits
    from peon_tui.domain.state import Setup, Thread

PAGE = 60
FROM_OTHER_PROJECTS = 2
RECENT_SECONDS = 3 * 24 * 3600
MOST_AGENTS = MOST_NAME_CHARACTERS = 200


class Attention(NamedTuple):
    """How many threads need the user, and how many others have finished and are unread."""

    needed: int = 0
    unread: int = 0


class ThreadCache:
    def __init__(self) -> None:
        self._threads: dict[str, Thread] = {}
        self._unsent: dict[str, Setup] = {}
        """New threads, which are stored at their first prompt."""
        self._deleted: dict[str, Thread | None] = {}
        """Each as it last was, for the widgets that still show it."""
        self._summaries: dict[str, tuple[Thread, ThreadSummary]] = {}
        self._needing: tuple[int, set[str]] | None = None
        """`needing_user`, with the minute that it holds for. A change to a thread drops it."""
        self._listeners: list[Callable[[Commit], object]] = []
        self.default_models: dict[str, str] = {}
        """By agent, as far as each has said."""
        self.limits: dict[str, PlanLimits] = {}
        """By agent, as each last reported them."""
        self.shell_outputs = ShellOutputs()
        self.last_archived: str | None = None
        self.folder_is_back: set[str] = set()
        """The threads that failed for lack of a folder which is there again."""
        self.importable = 0
        """How many conversations this window offers to import."""
        self.import_progress = ""
        self._whole: set[str | None] = set()
        """The projects whose threads are all here. None stands for every project."""
        self.has_every_project = True

    def listen(self, listener: Callable[[Commit], object]) -> Callable[[], None]:
        """Call the listener after each change. Returns the function that stops this."""
        self._listeners.append(listener)
        return partial(self._listeners.remove, listener)

    def hear(self, commit: Commit) -> None:
        if commit.thread is None:
            self._deleted.setdefault(commit.thread_id, self._threads.pop(commit.thread_id, None))
        else:
            known = commit.thread_id in self._threads
            if not known and _is_old_import(commit):
                # It is in the store with the other older threads, and is listed when they are.
                self._whole.clear()
                return
            self._threads[commit.thread_id] = commit.thread
            if known and all(event.type == "MessageChunkReceived" for event in commit.events):
                return

        self._needing = None
        for listener in tuple(self._listeners):
            listener(commit)

    def add(self, threads: Iterable[Thread]) -> None:
        """Add threads from the store. A commit heard during the read is newer, and stands."""
        for thread in threads:
            if thread.id not in self._deleted:
                self._threads.setdefault(thread.id, thread)
        self._needing = None

    async def fetch(self, api: Api, thread_id: str) -> Thread:
        """Find a thread here, or else in the store."""
        if thread_id not in self._threads:
            self.add(filter(None, [await api.threads.get(thread_id)]))
        if (thread := self.get(thread_id)) is None:
            raise PeonError("That thread has been deleted.")
        return thread

    def note_default_model(self, agent: str, model: str) -> None:
        """Keep an agent's default model. A host may name any number of agents, so the oldest go."""
        self.default_models[agent[:MOST_NAME_CHARACTERS]] = model[:MOST_NAME_CHARACTERS]
        if len(self.default_models) > MOST_AGENTS:
            del self.default_models[next(iter(self.default_models))]

    def set_unsent(self, thread_id: str, setup: Setup) -> None:
        self._unsent[thread_id] = setup

    def unsent_with_commands(self, folder: str) -> list[str]:
        """List the folder's new threads that have had no prompt, but have a command running."""
        ids = (output.thread_id for output in self.shell_outputs.running)
        unsent = (id for id in ids if id not in self._threads and id not in self._deleted)
        return [id for id in unsent if self._unsent[id].cwd == folder]

    def mark_read(self, thread: Thread) -> None:
        """Mark it before the commit does, or the thread in view would flash as unread."""
        self._threads[thread.id] = thread.but(unread=False)
        self._needing = None

    async def load(self, api: Api, project: str | None = None, count: int = PAGE) -> None:
        """Read the first `count` threads of a project, or of all."""
        page = await api.threads.page(count, project=project)
        self.add(page)
        if len(page) < count:
            self._whole.add(project)
        elif project is None:
            self.has_every_project = False

    async def load_again(self, api: Api) -> None:
        """Read the first threads, and all that matter now, once another host has joined."""
        self._whole.clear()
        await self.load(api)
        if not self.has_all(None):
            self.add(await api.status.threads(recent=False))

    async def load_other_projects(self, api: Api) -> None:
        """Read a few threads of each project that has none here."""
        for project in set(await api.projects.in_use()) - {
            thread.project for thread in self.listed
        }:
            await self.load(api, project, FROM_OTHER_PROJECTS)
        self.has_every_project = True

    def has_all(self, project: str | None) -> bool:
        return not self._whole.isdisjoint({project, None})

    def get(self, thread_id: str) -> Thread | None:
        return self._threads.get(thread_id)

    def stored(self, thread_id: str) -> Thread:
        """Give a thread that is known to be here, or its last state if it has been deleted."""
        return self._deleted.get(thread_id) or self._threads[thread_id]

    def setup(self, thread_id: str) -> Setup:
        """Give the settings of a thread that is shown, be it new, stored or deleted."""
        return self.get(thread_id) or self._deleted.get(thread_id) or self._unsent[thread_id]

    def summaries(self) -> list[ThreadSummary]:
        """Summarise every thread here, for the board. Only those that have changed cost time."""
        known = self._summaries
        self._summaries = {
            id: known[id] if id in known and known[id][0] is t else (t, summarise(t.model_dump()))
            for id, t in self._threads.items()
        }
        return [summary for _, summary in self._summaries.values()]

    @property
    def listed(self) -> list[Thread]:
        return [thread for thread in self._threads.values() if not thread.archived]

    @property
    def working(self) -> list[Thread]:
        return [thread for thread in self.listed if StatusBadge.of(thread) is StatusBadge.WORKING]

    @property
    def needing_user(self) -> set[str]:
        """The ids of the threads that the board lists under "Needs you"."""
        now = time.time()
        if not self._needing or self._needing[0] != now // 60:
            ids = {summary.id for summary in self.summaries() if summary.group(now) == "needs_you"}
            self._needing = int(now // 60), ids
        return self._needing[1]

    @property
    def waiting(self) -> list[Thread]:
        """The threads that need the user or are unread. Requests lead, and those seen come last."""
        needing = self.needing_user
        found = (thread for thread in self.listed if thread.id in needing or has_news(thread))
        return sorted(found, key=lambda t: (not t.requests, not has_news(t), t.updated_at))

    @property
    def attention(self) -> Attention:
        needing = self.needing_user
        unread = sum(has_news(thread) and thread.id not in needing for thread in self.listed)
        return Attention(len(needing), unread)


def _is_old_import(commit: Commit) -> bool:
    copies = (event for event in commit.events if event.type == "TurnsCopied")
    return any(time.time() - copy.at > RECENT_SECONDS for copy in copies)
