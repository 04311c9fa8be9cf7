"""Draws prompts, replies, thinking, notices and the line that closes a turn."""

import os
import re
from collections.abc import Callable, Iterator

from peon_tui.domain.messages import Entry, Notice, TurnEnd, UserText
from peon_tui.domain.safe_text import one_line, pluralise, printable
from peon_tui.ui.text.diff import change_spans
from peon_tui.ui.text.formatting import amount, cost
from peon_tui.ui.text.links import REVIEW
from peon_tui.ui.text.markdown.document import Document
from peon_tui.ui.text.parts import Fold, Label, Part, TextFormat, clipped
from peon_tui.ui.text.rows import Span
from peon_tui.ui.transcript.entry_builder import MARGIN, RAIL, EntryBuilder
from peon_tui.ui.transcript.tool_calls import path_span

LISTED_FILES = 200

_PROMPT = TextFormat("", (Span("❯ ", "prompt accent bold"),), (Span("  ", "prompt"),), "prompt")
_NOTICES = {
    "info": TextFormat("muted", (Span("· ", "muted"),), MARGIN),
    "warning": TextFormat("warning", (Span("▲ ", "warning"),), MARGIN),
    "error": TextFormat("error", (Span("✗ ", "error"),), MARGIN),
}
_FENCE = re.compile(r"(`{3,})[\w+#-]*\s*")
_DOT = Span(" · ", "muted")


def draw_prompt(entry: Entry, prompt: UserText, fold: Fold | None) -> list[Part]:
    builder = EntryBuilder(entry, fold, "brief")
    head, tail = (1, 0) if builder.fold == "closed" else (8, 3)
    builder.text(without_fences(prompt.text.rstrip()), _PROMPT, head, tail)
    for path in prompt.images:
        name = Span(f"[image: {one_line(os.path.basename(path))}]", "muted")
        builder.add(Label((name,), _PROMPT.hang, _PROMPT.fill))
    return builder.finish()


def without_fences(text: str) -> str:
    """Set the fenced blocks of a prompt off with a rail, in place of their fences."""
    lines: list[str] = []
    fence, opening, start = "", "", 0
    for line in text.split("\n") if "```" in text else [text]:
        if not fence and (found := _FENCE.fullmatch(line)):
            fence, opening, start = found[1], line, len(lines)
        elif fence and line.startswith(fence) and not line.rstrip().strip("`"):
            lines[start:], fence = [f"│ {code}" for code in lines[start:]], ""
        else:
            lines.append(line)
    if fence:
        lines.insert(start, opening)
    return "\n".join(lines) or text


def draw_reply(entry: Entry, fold: Fold | None, document: Callable[[], Document]) -> list[Part]:
    builder = EntryBuilder(entry, fold, "open")
    if builder.shows("open"):
        builder.add(document(), MARGIN)
    else:
        opening = printable(clipped(entry.message.text.lstrip()))
        builder.heading(Span("▸", "muted"), [Span(opening, "muted")])
    return builder.finish()


def draw_thinking(
    entry: Entry, fold: Fold | None, growing: bool, document: Callable[[], Document]
) -> list[Part]:
    builder = EntryBuilder(entry, fold, "closed")
    took = duration(max(1, (entry.until or entry.at) - entry.at))
    title = Span("Thinking…" if growing else f"Thought for {took}", "muted italic")
    builder.heading(Span("▾" if builder.fold == "open" else "▸", "muted"), [title])
    if builder.shows("open"):
        builder.add(document(), RAIL)
    return builder.finish()


def draw_notice(entry: Entry, notice: Notice, fold: Fold | None) -> list[Part]:
    builder = EntryBuilder(entry, fold, "brief")
    text, detail = (notice.shown or notice.text).strip(), notice.detail.rstrip()
    # What is only for information folds behind its mark, as thinking does.
    quiet = bool(detail) and notice.level == "info" and clipped(text) == text
    if quiet:
        mark = Span("▾" if builder.fold == "open" else "▸", "muted")
        builder.heading(mark, [Span(printable(text), "muted")])
    else:
        builder.text(text, _NOTICES[notice.level], head=8, tail=3)
    if detail and not builder.truncates():
        builder.text(detail, TextFormat("muted", RAIL, RAIL), head=1)
    elif detail and not quiet:
        builder.omission(pluralise(detail.count("\n") + 1, "more line"), MARGIN)
    return builder.finish()


def draw_turn_end(entry: Entry, end: TurnEnd, fold: Fold | None, folder: str) -> list[Part]:
    builder = EntryBuilder(entry, fold, "brief")
    if end.summary.outcome == "failed":
        builder.text(end.text.strip() or "The turn failed.", _NOTICES["error"], head=10, tail=10)
    mark = "■" if end.summary.outcome == "interrupted" else " "
    builder.heading(Span(mark, "muted"), _turn_summary(entry, end, folder))
    changes = end.summary.changes
    if len(changes) > 1 and not builder.truncates():
        for change in changes[:LISTED_FILES]:
            counts = change_spans(change.added, change.removed)
            builder.add(Label((path_span(change.path, folder), Span(" "), *counts), RAIL))
        if unlisted := changes[LISTED_FILES:]:
            builder.add(
                Label((Span(f"and {pluralise(len(unlisted), 'more file')}", "muted"),), RAIL)
            )
    return builder.finish()


def duration(seconds: float) -> str:
    if seconds < 0.95:
        return f"{max(seconds, 0.1):.1f}s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes}m" if hours else f"{minutes}m {seconds}s".removeprefix("0m ")


def _turn_summary(entry: Entry, end: TurnEnd, folder: str) -> Iterator[Span]:
    summary, usage, changes = end.summary, end.summary.usage, end.summary.changes
    verb = {"completed": "Done in", "failed": "Failed after", "interrupted": "Interrupted after"}
    yield Span(f"{verb[summary.outcome]} {duration(entry.at - summary.started_at)}", "muted")
    if usage.tokens:
        yield from (_DOT, Span(f"{amount(usage.tokens)} tokens", "muted"))
    if usage.cost:
        yield from (_DOT, Span(cost(usage), "muted"))
    if changes:
        several = Span(pluralise(len(changes), "file"))
        what = several if len(changes) > 1 else path_span(changes[0].path, folder)
        yield from (_DOT, what._replace(style="muted"))
        yield from change_spans(sum(c.added for c in changes), sum(c.removed for c in changes))
    if changes and not summary.copied:
        yield from (_DOT, Span("review", "accent", f"{REVIEW}{summary.number}"))
