"""The agent's to-do list, pieced together from the tool calls that keep it."""

from collections.abc import Iterable

from peon_tui.domain.agents import Todo, TodoState
from peon_tui.domain.provider_events import TodosChanged
from peon_tui.providers.conversation import Frame

TOOLS = frozenset({"TodoWrite", "TaskCreate", "TaskUpdate", "TaskList", "TaskGet"})

_STATES: dict[str, TodoState] = {"in_progress": "active", "completed": "done"}


class TodoList:
    def __init__(self) -> None:
        self._todos: dict[str, Todo] = {}

    def restore(self, tasks: Iterable[Frame]) -> None:
        self._todos = {task["id"]: _todo(task["subject"], task["status"]) for task in tasks}

    def clear(self) -> TodosChanged:
        self._todos = {}
        return TodosChanged(todos=())

    def apply(self, tool: str, arguments: Frame, details: object) -> TodosChanged:
        """Update the list from a tool call that has succeeded."""
        match tool, arguments, details:
            case "TodoWrite", {"todos": items}, _:
                todos = (_todo(item["content"], item["status"]) for item in items)
                self._todos = {f"item {number}": todo for number, todo in enumerate(todos)}
            case "TaskList", _, {"tasks": tasks}:
                self.restore(tasks)
            case "TaskCreate", _, {"task": {"id": task_id, "subject": subject}}:
                self._todos[task_id] = Todo(text=subject)
            case "TaskUpdate", {"taskId": task_id, "status": "deleted"}, _:
                self._todos.pop(task_id, None)
            case "TaskUpdate", {"taskId": task_id}, _ if todo := self._todos.get(task_id):
                text, status = arguments.get("subject", todo.text), arguments.get("status")
                self._todos[task_id] = _todo(text, status) if status else todo.but(text=text)
        return TodosChanged(todos=tuple(self._todos.values()))


def _todo(text: str, status: str) -> Todo:
    return Todo(text=text, state=_STATES.get(status, "pending"))
