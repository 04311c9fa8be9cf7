"""What the store's totals and reads of the log return."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import TypeVar

from peon_tui.domain.events import Commit
from peon_tui.domain.turns import Usage

K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class DailyUsage:
    """What one agent used in one thread on one day."""

    day: date
    agent: str
    thread_id: str
    usage: Usage


def sum_usage(records: Iterable[DailyUsage], by: Callable[[DailyUsage], K]) -> dict[K, Usage]:
    """Sum the records by a key, with the most tokens first."""
    sums: defaultdict[K, Usage] = defaultdict(Usage)
    for record in records:
        sums[by(record)] += record.usage
    return dict(sorted(sums.items(), key=lambda pair: -pair[1].tokens))


@dataclass(frozen=True)
class LogPosition:
    """How far a reader has got in the log. The default is the log's start."""

    number: int = 0
    streamed: Mapping[str, Mapping[int, int]] = field(default_factory=dict)
    """How many characters it has of each unfinished message, by thread and index.

    The log forgets that when it merges a finished message's chunks.
    """


@dataclass(frozen=True)
class LogPage:
    """The next events of the log, by thread, and the position after them.

    Each commit has its thread as it is now, which may be ahead of the page's events.
    """

    commits: Sequence[Commit]
    position: LogPosition
