"""Follows Claude Code's subagents and background commands. No I/O."""

from collections.abc import Iterator

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Subagent
from peon_tui.providers.conversation import Frame

SUBAGENT_TASKS = ("local_agent", "local_workflow")


class TaskTracker:
    def __init__(self) -> None:
        self._subagents: dict[str, Subagent] = {}
        self._running: dict[str, str] = {}
        """The description of each background task, by its id."""
        self._unannounced: set[str] = set()
        """The background tasks whose end the user has not been told of."""
        self._scheduled: tuple[str, ...] = ()

    def follow(self, frame: Frame) -> Iterator[pe.ProviderEvent]:
        match frame:
            case {"subtype": "background_tasks_changed", "tasks": tasks}:
                shown = (task for task in tasks if not task.get("ambient"))
                self._running = {task["task_id"]: task["description"] for task in shown}
                self._unannounced |= self._running.keys()
                yield self._background()
            case {"subtype": "task_started", "task_id": task_id, "task_type": kind}:
                if kind in SUBAGENT_TASKS and not frame.get("ambient"):
                    self._subagents[task_id] = Subagent(id=task_id, name=frame["description"])
                    yield self._at_work()
            case {"subtype": "task_progress", "task_id": task_id} if task_id in self._subagents:
                self._subagents[task_id] = self._subagents[task_id].but(
                    doing=frame.get("summary") or frame["description"],
                    steps=frame["usage"]["tool_uses"],
                    tokens=frame["usage"]["total_tokens"],
                )
                yield self._at_work()
            case {"subtype": "task_notification", "task_id": task_id}:
                if self._subagents.pop(task_id, None):
                    yield self._at_work()
                if task_id in self._unannounced:
                    self._unannounced.remove(task_id)
                    # A subagent's report is already under its call.
                    if frame["status"] != "stopped" and not frame.get("summary_is_report"):
                        yield pe.Notice(text=frame["summary"])

    def schedule(self, prompts: tuple[str, ...]) -> Iterator[pe.ProviderEvent]:
        """Report scheduled prompts as background work, so that the idle agent is not retired."""
        if prompts != self._scheduled:
            self._scheduled = prompts
            yield self._background()

    def forget_subagents(self) -> None:
        self._subagents.clear()

    def _at_work(self) -> pe.SubagentsChanged:
        return pe.SubagentsChanged(subagents=tuple(self._subagents.values()))

    def _background(self) -> pe.BackgroundChanged:
        return pe.BackgroundChanged(
            tasks=(*self._running.values(), *self._scheduled),
            ids=(*self._running, *("" for _ in self._scheduled)),
        )
