"""A decision in progress: the events emitted so far, and the thread's state after them."""

from typing import Any

from peon_tui.domain import events as ev
from peon_tui.domain.basics import PeonError
from peon_tui.domain.checks import Check, MergeCandidate
from peon_tui.domain.messages import Message, Prompt, ToolCall
from peon_tui.domain.rules.projector import evolve
from peon_tui.domain.state import AwaitingApproval, Running, Settings, Status, Thread


class Rejected(PeonError):
    """The command makes no sense for the thread as it is. Nothing was stored."""


class Decision:
    def __init__(self, thread: Thread, at: float, project_rules: tuple[str, ...] = ()) -> None:
        self.thread = thread
        self.at = at
        self.project_rules = project_rules
        self.events: list[ev.Event] = []

    def emit(self, kind: type[ev.Event], **fields: Any) -> None:
        event = kind(thread_id=self.thread.id, at=self.at, **fields)
        self.events.append(event)
        self.thread = evolve(self.thread, event) or self.thread

    def emit_entry(self, kind: type[ev.Event], **fields: Any) -> int:
        """Emit an event that makes the next entry, and return its index."""
        index = self.thread.size
        self.emit(kind, index=index, turn=self.thread.turns, **fields)
        return index

    def append(self, message: Message, parent: int | None = None) -> int:
        return self.emit_entry(ev.MessageAppended, message=message, parent=parent)

    def update(self, wanted: Settings) -> None:
        """Record those settings that differ from the thread's."""
        changed = {
            name: value
            for name, value in wanted
            if value is not None and value != getattr(self.thread, name)
        }
        if changed:
            self.emit(ev.ThreadUpdated, settings=Settings(**changed))

    def set_status(self, status: Status) -> None:
        if status != self.thread.status:
            self.emit(ev.ThreadStatusChanged, status=status)

    def follow_requests(self) -> None:
        self.set_status(AwaitingApproval() if self.thread.requests else Running())

    def start_check(self, command: str, at_root: bool, merge: MergeCandidate | None = None) -> None:
        check = Check(
            index=self.thread.size,
            started_at=self.at,
            command=command,
            at_root=at_root,
            merge=merge,
        )
        name = "Check merge" if merge else "Check"
        self.append(ToolCall(call_id=check.call_id, name=name, kind="execute", text=command))
        self.emit(ev.CheckChanged, check=check)

    def start_race_check(self) -> None:
        if (race := self.thread.race) and race.check:
            self.start_check(race.check, race.check_at_root)

    def stop_check(self) -> None:
        if (check := self.thread.check) and self.thread.checking:
            self.emit(ev.MessageFinished, index=check.index)
            self.emit(ev.CheckChanged, check=check.but(verdict="stopped"))

    def start_turn(self, prompt: Prompt | None) -> None:
        # A check of files that are about to change is not worth waiting for.
        self.stop_check()
        thread = self.thread
        self.emit(ev.TurnStarted, index=thread.size, turn=thread.turns + 1, prompt=prompt)
        self.set_status(Running())
