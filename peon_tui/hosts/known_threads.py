"""Remembers which host each thread is on, and gives a host's values the window's paths.

A host is outside text. Every path of its threads is marked as its own, it cannot speak for a
thread of another machine, and its threads together have a bounded size.
"""

import re
from collections import Counter
from typing import Any, TypeVar

from peon_tui.api.races import Score
from peon_tui.domain.events import Commit
from peon_tui.domain.host_paths import on_host
from peon_tui.domain.json_sizes import size_of_models
from peon_tui.domain.messages import Entry
from peon_tui.domain.state import Setup, Thread
from peon_tui.hosts.hints import with_hints_for

MAX_BYTES_PER_HOST = 256_000_000
_ROW_BYTES = 500
"""What a thread counts for while only its id is known."""

S = TypeVar("S", bound=Setup)


class KnownThreads:
    """The threads that have passed through the router. A host of None is this machine."""

    def __init__(self) -> None:
        self.hosts: dict[str, str | None] = {}
        """By thread id."""
        self.latest: dict[str, Thread] = {}
        """Each thread of another host as it was last heard of."""
        self._sizes: dict[str, int] = {}
        self._totals: Counter[str] = Counter()

    def of_host(self, host: str) -> list[Thread]:
        return [thread for id, thread in self.latest.items() if self.hosts[id] == host]

    def note_local(self, value: object) -> None:
        """Record the threads in one of this machine's results or commits."""
        for each in value if isinstance(value, list) else [value]:
            if id := each.id if isinstance(each, Thread) else getattr(each, "thread_id", None):
                self.hosts[id] = None
                self.latest.pop(id, None)

    def admit(self, host: str, value: Any) -> Any:
        """Return a host's result or commit for the window, or None if it is not to be shown."""
        if isinstance(value, list):
            return [new for each in value if (new := self.admit(host, each)) is not None]
        if isinstance(value, Thread):
            return self._admit_thread(host, value)
        if isinstance(value, Setup):
            return _marked(host, value)
        if isinstance(value, Score):
            thread = self._admit_thread(host, value.thread)
            return thread and Score(thread, value.name, value.diff)
        if isinstance(value, Commit):
            return self._admit_commit(host, value)
        if isinstance(value, Entry):
            return with_hints_for(host, value)
        id = getattr(value, "thread_id", None)
        return value if not id or self._claim(host, id, self._sizes.get(id, _ROW_BYTES)) else None

    def _admit_commit(self, host: str, commit: Commit) -> Commit | None:
        id = commit.thread_id
        if not commit.events or any(event.thread_id != id for event in commit.events):
            return None
        if commit.thread is None:
            # Its size still counts, since a window keeps a deleted thread's last state.
            if self.hosts.get(id) != host:
                return None
            self.latest.pop(id, None)
            return commit
        thread = self._admit_thread(host, commit.thread) if commit.thread.id == id else None
        events = tuple(with_hints_for(host, event) for event in commit.events)
        return Commit(id, thread, events) if thread else None

    def _admit_thread(self, host: str, thread: Thread) -> Thread | None:
        if not self._claim(host, thread.id, size_of_models(thread)):
            return None
        thread = with_hints_for(host, _marked(host, thread))
        if tree := thread.worktree:
            tree = tree.but(path=on_host(host, tree.path), origin=on_host(host, tree.origin))
            thread = thread.model_copy(update={"worktree": tree})
        self.latest[thread.id] = thread
        return thread

    def _claim(self, host: str, id: str, size: int) -> bool:
        if not re.fullmatch(r"[\w-]{1,64}", id):
            return False  # a draft's scope is an id or a path, and must not be mistaken
        total = self._totals[host] + size - self._sizes.get(id, 0)
        if total > MAX_BYTES_PER_HOST or self.hosts.setdefault(id, host) != host:
            return False
        self._totals[host], self._sizes[id] = total, size
        return True


def _marked(host: str, setup: S) -> S:
    paths = {"project": on_host(host, setup.project), "cwd": on_host(host, setup.cwd)}
    return setup.model_copy(update=paths)
