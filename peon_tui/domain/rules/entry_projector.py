"""The entry projector: applies events to the entries of a thread."""

from peon_tui.domain import events as ev
from peon_tui.domain.messages import (
    AssistantText,
    Entry,
    Message,
    Notice,
    Prompt,
    ToolCall,
    ToolResult,
    TurnEnd,
    UserText,
)

WITHDRAWN = "The agent withdrew an attempt at its reply."


def user_text(prompt: Prompt) -> UserText:
    return UserText(text=prompt.text, images=prompt.images)


def project_entry(entry: Entry | None, event: ev.EntryEvent) -> Entry | None:
    """The entry at the event's index, after the event.

    An event that the entry already reflects changes nothing, so a view may read a page of
    entries and then apply events that overlap it.
    """
    if entry is None:
        if (message := _first_message(event)) is None:
            return None
        at = (isinstance(event, ev.MessageChunkReceived) and event.since) or event.at
        entry = Entry(
            index=event.index, turn=event.turn, at=at, parent=event.parent, message=message
        )

    match event:
        case ev.MessageChunkReceived() | ev.MessageWithdrawn() if isinstance(entry.message, Notice):
            return entry
        case ev.MessageWithdrawn():
            return entry.but(message=Notice(text=WITHDRAWN, detail=entry.message.text))
        case ev.MessageChunkReceived():
            return _extended(entry, event)
        case ev.MessageAppended(message=ToolResult() as result):
            output = "" if result.text else entry.output
            return entry.but(result=result, output=output, until=event.at)
        case ev.ToolCallRevised(call=call):
            return entry.but(message=call)
        case ev.ChangesRecorded(changes=changes) if isinstance(end := entry.message, TurnEnd):
            return entry.but(message=end.but(summary=end.summary.but(changes=changes)))
        case _:
            return entry


def _first_message(event: ev.EntryEvent) -> Message | None:
    match event:
        case ev.MessageChunkReceived(offset=0):
            return AssistantText()
        case ev.MessageAppended(message=message) if not isinstance(message, ToolResult):
            return message
        case ev.TurnStarted(prompt=Prompt() as prompt):
            return user_text(prompt)
        case ev.TurnFailed(summary=summary, message=reason):
            return TurnEnd(summary=summary, text=reason)
        case ev.TurnEnded(summary=summary):
            return TurnEnd(summary=summary)
        case _:
            return None


def _extended(entry: Entry, chunk: ev.MessageChunkReceived) -> Entry:
    is_call = isinstance(entry.message, ToolCall)
    text = entry.output if is_call else entry.message.text
    if not chunk.offset <= len(text) < chunk.offset + len(chunk.text):
        return entry
    text = text[: chunk.offset] + chunk.text
    if not is_call:
        return entry.but(message=entry.message.but(text=text), until=chunk.at)
    return entry if entry.result and entry.result.text else entry.but(output=text)
