"""Races: one prompt, several agents in worktrees, a check, and the keeping of a winner."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from peon_tui.domain.basics import PeonError
from peon_tui.domain.diff import Change, Diff
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.race import Race
from peon_tui.domain.state import Setup, Thread

MOST_RACERS = 8


@dataclass(frozen=True)
class RacerSpec:
    """An agent that is to race, and its model."""

    agent: str
    model: str = ""

    @classmethod
    def parse(cls, text: str) -> "RacerSpec":
        """Read `AGENT` or `AGENT:MODEL`. A model's name may have colons of its own."""
        agent, _, model = text.strip().partition(":")
        return cls(agent, model)

    def __str__(self) -> str:
        return f"{self.agent}:{self.model}" if self.model else self.agent


@dataclass(frozen=True)
class Score:
    """A racer's row of the scoreboard."""

    thread: Thread
    name: str
    """Its agent and model, and a number if another racer has the same."""
    diff: Diff | None
    """None if it cannot be read, as when the repository has gone."""


@dataclass(frozen=True)
class KeepPreview:
    """What keeping a racer would do."""

    folder: str
    changes: Sequence[Change]
    by_hand: Sequence[str]
    """The files among them that were edited in its worktree between turns."""
    by_check: Sequence[str]
    """What its check wrote there, which stays behind."""


class RacesApi(Protocol):
    async def start(
        self,
        setup: Setup,
        entrants: Sequence[RacerSpec],
        prompt: Prompt,
        check: str | None = None,
        goal: LoopGoal | None = None,
    ) -> Race:
        """Start a race in the setup's folder and mode, with that check or else the project's.

        Given a goal, each racer is looped until that check passes.
        """

    async def last_entrants(self, project: str) -> list[RacerSpec]:
        """List who was in the project's last race."""

    async def racer(self, thread_id: str) -> Thread:
        """Return a thread that is in a race, or refuse one that is not."""

    async def racers(self, race: Race) -> list[Thread]:
        """List the threads that are still in the race."""

    async def scores(self, race: Race) -> list[Score]:
        """List the threads that are still in the race, with their names and diffs."""

    async def between(self, one_id: str, other_id: str) -> Diff:
        """Show what would turn the first racer's files into the second's."""

    async def preview_keep(self, thread_id: str) -> KeepPreview:
        """Preview `keep`. It changes nothing."""

    async def losses(self, race: Race, winner_id: str | None = None) -> list[str]:
        """Name the files that ending the race would destroy, of which no diff has a copy."""

    async def keep(self, thread_id: str, agreed: Sequence[str] | None = None) -> list[str]:
        """Merge the work in the racer's worktree into the user's files, and end the race.

        Nothing changes on a conflict, or if there are `losses` beyond those `agreed` to.
        Returns the folders that could not be deleted.
        """

    async def discard(self, race: Race, agreed: Sequence[str] | None = None) -> None:
        """End the race with no winner, unless there are `losses` beyond those `agreed` to."""


def race_of(thread: Thread) -> Race:
    """Return the thread's race, or refuse a thread that is in none."""
    if thread.race is None:
        raise PeonError("This thread is not in a race, or its race is over.")
    return thread.race


def names_of(racers: Sequence[Thread]) -> list[str]:
    """Name each racer by its agent and model, with a number if another has the same."""
    names = [str(RacerSpec(racer.agent, racer.model)) for racer in racers]
    return [
        f"{name} #{names[: position + 1].count(name)}" if names.count(name) > 1 else name
        for position, name in enumerate(names)
    ]
