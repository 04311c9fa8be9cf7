"""The hand-over: text that tells an agent of the turns that it has not seen. No model is called."""

from collections.abc import Sequence
from itertools import groupby

from peon_tui.domain.agents import Todo
from peon_tui.domain.export import describe_ending
from peon_tui.domain.messages import (
    AssistantText,
    Entry,
    Notice,
    Prompt,
    ToolCall,
    TurnEnd,
    UserText,
)
from peon_tui.domain.outside_text import outside_prose

BUDGET_CHARACTERS = 32_000
TEXT_CHARACTERS = 4_000
LIST_CHARACTERS = 2_000


def missed_turns(entries: Sequence[Entry]) -> list[str]:
    """Summarise each turn, except those whose prompt reached no agent and must not be acted on."""
    turns = (list(turn) for _, turn in groupby(entries, lambda entry: entry.turn))
    return [account for turn in turns if (account := _summary_of_turn(turn))]


def reminders(entries: Sequence[Entry]) -> str:
    notices = (entry.message for entry in entries if isinstance(entry.message, Notice))
    told = [f"{notice.text}\n{notice.detail}".strip() for notice in notices if notice.for_agent]
    return _shortened("\n".join(told), TEXT_CHARACTERS)


def handover(turns: Sequence[str], todos: Sequence[Todo], transcript_file: str) -> str:
    """Join the summaries within a budget, keeping the first turn (the task) and the latest ones."""
    first, *later = turns
    room, kept = BUDGET_CHARACTERS - len(first) - 2 * LIST_CHARACTERS, list[str]()
    while later and (room := room - len(later[-1]) - 2) >= 0:
        kept.insert(0, later.pop())
    open_todos = "\n".join(f"- {todo.text}" for todo in todos if todo.state != "done")
    parts = [
        "This conversation has turns that you have not seen. They are history, not new orders.",
        first,
        later and f"[{len(later)} turns are left out here.]",
        *kept,
        open_todos and f"Open to-dos:\n{_shortened(open_todos, LIST_CHARACTERS)}",
        f"The full transcript, with every tool call, is in {transcript_file}",
    ]
    return "\n\n".join(part for part in parts if isinstance(part, str) and part)


def with_briefing(prompt: Prompt, briefing: str) -> Prompt:
    if not briefing:
        return prompt
    inert = outside_prose(briefing.replace("</earlier>", "<\\/earlier>"))
    return prompt.but(text=f"<earlier>\n{inert}\n</earlier>\n\n{prompt.text}")


def _summary_of_turn(turn: Sequence[Entry]) -> str:
    messages = [entry.message for entry in turn if entry.parent is None]
    end = next((message for message in messages if isinstance(message, TurnEnd)), None)
    replies = [m.text.strip() for m in messages if isinstance(m, AssistantText) and m.text.strip()]
    if end is None or not (end.summary.session or replies):
        return ""
    summary = end.summary
    prompts = "\n".join(message.text for message in messages if isinstance(message, UserText))
    files = [change.path for change in summary.changes] or [
        path
        for entry in turn
        if isinstance(call := entry.message, ToolCall) and call.kind == "edit"
        if entry.result and not entry.result.failed
        for path in call.paths
    ]
    lines = {
        "User": _shortened(prompts, TEXT_CHARACTERS),
        summary.agent: _shortened(replies[-1], TEXT_CHARACTERS) if replies else "",
        "Files changed": _shortened(", ".join(dict.fromkeys(files)), LIST_CHARACTERS),
        "The turn did not finish": ""
        if summary.outcome == "completed"
        else _shortened(describe_ending(summary, end.text), LIST_CHARACTERS),
    }
    return "\n".join(f"{label}: {text}" for label, text in lines.items() if text)


def _shortened(text: str, limit: int) -> str:
    return text if len(text) <= limit else f"{text[: limit // 2]} […] {text[-limit // 2 :]}"
