from peon_tui.domain.agents import Todo
from peon_tui.providers.claude.translation.todos import TodoList


def test_tasks_are_created_changed_and_deleted_by_id():
    todos = TodoList()
    for task_id, subject in enumerate(["Sweep", "Dust"]):
        todos.apply("TaskCreate", {}, {"task": {"id": str(task_id), "subject": subject}})

    todos.apply("TaskUpdate", {"taskId": "1", "status": "in_progress"}, {})
    todos.apply("TaskUpdate", {"taskId": "1", "subject": "Polish"}, {})
    todos.apply("TaskUpdate", {"taskId": "unknown", "status": "completed"}, {})
    changed = todos.apply("TaskUpdate", {"taskId": "0", "status": "deleted"}, {})

    assert changed.todos == (Todo(text="Polish", state="active"),)


def test_a_written_list_replaces_the_last():
    todos = TodoList()
    todos.apply("TodoWrite", {"todos": [{"content": "Sweep", "status": "pending"}] * 2}, {})

    changed = todos.apply("TodoWrite", {"todos": [{"content": "Dust", "status": "completed"}]}, {})

    assert changed.todos == (Todo(text="Dust", state="done"),)
