"""The list of all that runs on a thread's behalf, beside its agent's own reply."""

from itertools import zip_longest
from typing import Literal

from peon_tui.domain.agents import Subagent
from peon_tui.domain.state import Thread
from peon_tui.domain.value import Value

TaskKind = Literal["command", "subagent", "scheduled", "shell", "server"]


class BackgroundTask(Value):
    id: str
    """The name by which it is stopped. Empty if only its agent can stop it."""
    kind: TaskKind
    text: str
    progress: Subagent | None = None
    url: str = ""
    """Where it serves, if that is known."""


def all_tasks(thread: Thread) -> list[BackgroundTask]:
    """List the agent's tasks, then the user's own commands and servers."""
    own = [
        BackgroundTask(id=r.id, kind="server" if r.server else "shell", text=r.command, url=r.url)
        for r in thread.shell_runs
    ]
    return [*agent_tasks(thread), *own]


def agent_tasks(thread: Thread) -> list[BackgroundTask]:
    """List the thread's subagents, then what its agent has left running or has scheduled."""
    subagents = thread.turn.subagents if thread.turn else ()
    tasks = [BackgroundTask(id=s.id, kind="subagent", text=s.name, progress=s) for s in subagents]
    listed = {subagent.id for subagent in subagents}
    for text, task_id in zip_longest(thread.background, thread.background_ids):
        if text is not None and task_id not in listed:
            kind: TaskKind = "scheduled" if task_id == "" else "command"
            tasks.append(BackgroundTask(id=task_id or "", kind=kind, text=text))
    return tasks
