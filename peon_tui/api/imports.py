"""Bringing in the conversations that the user has had in the agents' own apps."""

from collections import Counter
from collections.abc import AsyncGenerator
from dataclasses import dataclass
from typing import Protocol

from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.turn_batches import ImportResult


@dataclass(frozen=True)
class ImportProgress:
    """What became of one conversation, which is number `done` of `total`.

    A `skipped` one comes last, has no file, and stands for all that its `problem` names.
    """

    agent: str
    file: str
    result: ImportResult
    problem: str
    done: int
    total: int


class ImportsApi(Protocol):
    async def count_new(self) -> int:
        """Count the conversations that have no thread yet, without starting any agent."""

    def run(self, agent: str | None = None) -> AsyncGenerator[ImportProgress, None]:
        """Import one agent's conversations, or every agent's, and stream what became of each."""

    async def refresh(self, thread_id: str) -> None:
        """Add to a resting thread the turns that its session has had in the agent's own app."""


def summarise_import(results: Counter[ImportResult]) -> str:
    """Say in a sentence or two what an import did."""
    if not results.total():
        return "Found no conversations to import."
    sentences: dict[ImportResult, str] = {
        "imported": f"Imported {pluralise(results['imported'], 'conversation')}.",
        "updated": f"Added new turns to {pluralise(results['updated'], 'thread')}.",
        "damaged": f"Could not read {pluralise(results['damaged'], 'file')}.",
    }
    told = [sentence for result, sentence in sentences.items() if results[result]]
    if results["skipped"]:
        told.append("Some were left out." if told else "Imported nothing.")
    return " ".join(told) or "There is nothing new to import."
