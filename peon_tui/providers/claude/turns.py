"""When a turn of peon's begins and ends.

Claude Code sends a `result` each time its main loop comes to rest, and one turn can hold several:
a steer that came too late for one loop gets the next, and so does a background subagent's report.
So a turn lasts until nothing is left of the loop, its prompts, its subagents and its requests.
Background commands do not count, since a server never ends.
"""

from peon_tui.domain.provider_events import Error, TurnComplete
from peon_tui.providers.claude.translation.tasks import SUBAGENT_TASKS
from peon_tui.providers.conversation import Frame


class TurnTracker:
    def __init__(self) -> None:
        self.is_open = False
        self.failure: Error | None = None
        self.unread: set[str] = set()
        """The ids of the prompts that the agent has yet to take up."""
        self.interrupted = False
        self._looping = False
        self._has_subagents = False
        self._report_due = False

    @property
    def only_subagents_work(self) -> bool:
        return self._report_due and not (self._looping or self.unread)

    def open(self) -> None:
        if not self.is_open:
            self.is_open, self.interrupted, self.failure = True, False, None
            self._report_due = self._has_subagents

    def is_woken_by(self, frame: Frame) -> bool:
        """Whether the frame begins a turn unprompted. Only work that is sure to end counts."""
        match frame:
            case {"type": "system", "subtype": "init"}:
                return not self.is_open
            case {"type": "assistant", "parent_tool_use_id": str()}:
                return not self.is_open and self._has_subagents
        return False

    def follow(self, frame: Frame) -> None:
        match frame:
            case {"type": "system", "subtype": "init"}:
                self._looping = True
            case {"type": "command_lifecycle", "command_uuid": str(prompt_id), "state": state}:
                if prompt_id in self.unread and state == "started":
                    self._looping = True
                if prompt_id in self.unread and state in ("discarded", "refused"):
                    self.failure = Error(message=f"Claude Code {state} the prompt. Send it again.")
                if state in ("started", "completed", "cancelled", "discarded", "refused"):
                    self.unread.discard(prompt_id)
            case {"type": "system", "subtype": "background_tasks_changed", "tasks": list(tasks)}:
                self._has_subagents = any(map(_is_subagent, tasks))
                self._report_due |= self._has_subagents
            case {"type": "result"}:
                self._looping, self._report_due = False, self._has_subagents
            case {"type": "system", "subtype": "session_state_changed", "state": "idle"}:
                self._looping = self._report_due = False

    def subagents_stopped(self) -> None:
        self._has_subagents = self._report_due = False

    def ending(self) -> TurnComplete | Error | None:
        """The event that ends the turn, if the agent has nothing left to do. It is given once."""
        if not self.is_open or self._looping or self._report_due or self.unread:
            return None
        self.is_open = False
        return TurnComplete() if self.interrupted else self.failure or TurnComplete()


def _is_subagent(task: object) -> bool:
    match task:
        case {"task_type": kind, **rest}:
            return kind in SUBAGENT_TASKS and not rest.get("ambient")
    return False
