"""Draws prompts, replies, thinking, notices and the line that closes a turn."""

import os
from collections.abc import Callable, Iterator

from peon_tui.domain.messages import Entry, Notice, TurnEnd, UserText
from peon_tui.domain.plain import counted, one_line, printable
from peon_tui.ui.transcript.calls import path_span
from peon_tui.ui.transcript.diff import change_spans
from peon_tui.ui.transcript.links import REVIEW
from peon_tui.ui.transcript.markdown.document import Document
from peon_tui.ui.transcript.parts import Fold, Label, Part, Setting, clipped
from peon_tui.ui.transcript.rows import Span
from peon_tui.ui.transcript.sketch import MARGIN, RAIL, Sketch
from peon_tui.ui.wording import amount, dollars

LISTED_FILES = 200

_PROMPT = Setting("", (Span("❯ ", "prompt accent bold"),), (Span("  ", "prompt"),), "prompt")
_NOTICES = {
    "info": Setting("muted", (Span("· ", "muted"),), MARGIN),
    "warning": Setting("warning", (Span("▲ ", "warning"),), MARGIN),
    "error": Setting("error", (Span("✗ ", "error"),), MARGIN),
}
_DOT = Span(" · ", "muted")


def draw_prompt(entry: Entry, prompt: UserText, fold: Fold | None) -> list[Part]:
    sketch = Sketch(entry, fold, "brief")
    head, tail = (1, 0) if sketch.fold == "closed" else (8, 3)
    sketch.text(prompt.text.rstrip(), _PROMPT, head, tail)
    for path in prompt.images:
        name = Span(f"[image: {one_line(os.path.basename(path))}]", "muted")
        sketch.add(Label((name,), _PROMPT.hang, _PROMPT.fill))
    return sketch.finish()


def draw_reply(entry: Entry, fold: Fold | None, document: Callable[[], Document]) -> list[Part]:
    sketch = Sketch(entry, fold, "open")
    if sketch.shows("open"):
        sketch.add(document(), MARGIN)
    else:
        opening = printable(clipped(entry.message.text.lstrip()))
        sketch.heading(Span("▸", "muted"), [Span(opening, "muted")])
    return sketch.finish()


def draw_thinking(
    entry: Entry, fold: Fold | None, growing: bool, document: Callable[[], Document]
) -> list[Part]:
    sketch = Sketch(entry, fold, "closed")
    took = duration(max(1, (entry.until or entry.at) - entry.at))
    title = Span("Thinking…" if growing else f"Thought for {took}", "muted italic")
    sketch.heading(Span("▾" if sketch.fold == "open" else "▸", "muted"), [title])
    if sketch.shows("open"):
        sketch.add(document(), RAIL)
    return sketch.finish()


def draw_notice(entry: Entry, notice: Notice, fold: Fold | None) -> list[Part]:
    sketch = Sketch(entry, fold, "brief")
    text, detail = notice.text.strip(), notice.detail.rstrip()
    # What is only for information folds behind its mark, as thinking does.
    quiet = bool(detail) and notice.level == "info" and clipped(text) == text
    if quiet:
        mark = Span("▾" if sketch.fold == "open" else "▸", "muted")
        sketch.heading(mark, [Span(printable(text), "muted")])
    else:
        sketch.text(text, _NOTICES[notice.level], head=8, tail=3)
    if detail and not sketch.abridges():
        sketch.text(detail, Setting("muted", RAIL, RAIL), head=1)
    elif detail and not quiet:
        sketch.omission(counted(detail.count("\n") + 1, "more line"), MARGIN)
    return sketch.finish()


def draw_turn_end(entry: Entry, end: TurnEnd, fold: Fold | None, folder: str) -> list[Part]:
    sketch = Sketch(entry, fold, "brief")
    if end.summary.outcome == "failed":
        sketch.text(end.text.strip() or "The turn failed.", _NOTICES["error"], head=10, tail=10)
    mark = "■" if end.summary.outcome == "interrupted" else " "
    sketch.heading(Span(mark, "muted"), _account(entry, end, folder))
    changes = end.summary.changes
    if len(changes) > 1 and not sketch.abridges():
        for change in changes[:LISTED_FILES]:
            counts = change_spans(change.added, change.removed)
            sketch.add(Label((path_span(change.path, folder), Span(" "), *counts), RAIL))
        if unlisted := changes[LISTED_FILES:]:
            sketch.add(Label((Span(f"and {counted(len(unlisted), 'more file')}", "muted"),), RAIL))
    return sketch.finish()


def duration(seconds: float) -> str:
    if seconds < 0.95:
        return f"{max(seconds, 0.1):.1f}s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    return f"{hours}h {minutes}m" if hours else f"{minutes}m {seconds}s".removeprefix("0m ")


def _account(entry: Entry, end: TurnEnd, folder: str) -> Iterator[Span]:
    summary, usage, changes = end.summary, end.summary.usage, end.summary.changes
    verb = {"completed": "Done in", "failed": "Failed after", "interrupted": "Interrupted after"}
    yield Span(f"{verb[summary.outcome]} {duration(entry.at - summary.started_at)}", "muted")
    if usage.tokens:
        yield from (_DOT, Span(f"{amount(usage.tokens)} tokens", "muted"))
    if usage.cost:
        yield from (_DOT, Span(dollars(usage.cost), "muted"))
    if changes:
        several = Span(counted(len(changes), "file"))
        what = several if len(changes) > 1 else path_span(changes[0].path, folder)
        yield from (_DOT, what._replace(ink="muted"))
        yield from change_spans(sum(c.added for c in changes), sum(c.removed for c in changes))
    if changes and not summary.copied:
        yield from (_DOT, Span("review", "accent", f"{REVIEW}{summary.number}"))
