"""A thread's entries as a document: for export, and for an agent that takes the thread over."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import assert_never

from peon_tui.domain.messages import (
    AssistantText,
    Entry,
    FileDiff,
    Notice,
    ThinkingBlock,
    ToolCall,
    TurnEnd,
    UserText,
)
from peon_tui.domain.turns import TurnSummary


def as_records(entries: Iterable[Entry]) -> Iterator[dict[str, object]]:
    """Yield one record a message, each with its `kind` and its `text` exactly as received."""
    for entry in entries:
        place = {"turn": entry.turn, "at": entry.at, "index": entry.index, "parent": entry.parent}
        fields = entry.message.model_dump(exclude={"type", "kind", "parent", "summary"})
        match message := entry.message:
            case UserText():
                yield {"kind": "user", **fields, **place}
            case AssistantText():
                yield {"kind": "assistant", **fields, **place}
            case ThinkingBlock():
                yield {"kind": "thinking", **fields, **place}
            case ToolCall():
                yield {"kind": "tool_call", **fields, "tool_kind": message.kind, **place}
                if entry.result or entry.output:
                    result = entry.result.model_dump(exclude={"type"}) if entry.result else {}
                    yield {"kind": "tool_result", **result, "text": _output(entry), **place}
            case Notice():
                yield {"kind": "notice", **fields, **place}
            case TurnEnd(summary=summary):
                if summary.outcome != "completed":
                    yield {
                        "kind": "notice",
                        "text": describe_ending(summary, message.text),
                        **place,
                    }
            case _:
                assert_never(message)


def as_markdown(title: str, entries: Sequence[Entry]) -> str:
    return "".join(markdown_pieces(title, entries))


def markdown_pieces(title: str, entries: Iterable[Entry]) -> Iterator[str]:
    yield f"# {title}".rstrip("\n") + "\n"
    for entry in entries:
        yield from ("\n" + block.rstrip("\n") + "\n" for block in _blocks(entry) if block)


def describe_ending(summary: TurnSummary, reason: str) -> str:
    return reason if summary.outcome == "failed" else f"{summary.outcome.capitalize()}."


def _blocks(entry: Entry) -> list[str]:
    match message := entry.message:
        case UserText(text=text, images=images):
            return ["## Prompt", _quoted(text), *(f"Image: {path}" for path in images)]
        case AssistantText(text=text):
            return [text]
        case ThinkingBlock(text=text):
            return ["*Thinking*", _quoted(text)]
        case ToolCall(name=name, text=text):
            result = entry.result
            state = "no result" if result is None else "failed" if result.failed else "done"
            diffs = (result and result.diffs) or message.diffs
            texts = [fenced(text), *map(_patch, diffs), fenced(_output(entry))]
            return [f"**{name}** ({state})", *texts]
        case Notice(text=text):
            return [_quoted(text)]
        case TurnEnd(summary=summary, text=reason):
            return (
                []
                if summary.outcome == "completed"
                else [_quoted(describe_ending(summary, reason))]
            )
        case _:
            assert_never(message)


def _output(entry: Entry) -> str:
    return (entry.result.text if entry.result else "") or entry.output


def _patch(diff: FileDiff) -> str:
    return fenced(f"--- {diff.path}\n+++ {diff.path}\n{diff.patch}", "diff")


def _quoted(text: str) -> str:
    return "\n".join(f"> {line}".rstrip() for line in text.splitlines())


def fenced(text: str, language: str = "") -> str:
    """Put text in a Markdown fence that is longer than any inside it, so that it stays closed."""
    if not text:
        return ""
    fence = "`" * (max(map(len, re.findall("`{3,}", text)), default=2) + 1)
    body = text.removesuffix("\n")
    return f"{fence}{language}\n{body}\n{fence}"
