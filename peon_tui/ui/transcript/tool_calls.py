"""Draws tool calls: a line with a status mark, then a diff, output or a subagent's work."""

from collections.abc import Iterator, Sequence
from pathlib import PurePath
from typing import Literal

from peon_tui.domain.host_paths import split_host
from peon_tui.domain.messages import Entry, FileDiff, Notice, ToolCall
from peon_tui.domain.safe_text import one_line, pluralise, printable
from peon_tui.ui.text.ansi import terminal_spans
from peon_tui.ui.text.diff import DiffBody, change_spans, count_changes
from peon_tui.ui.text.parts import Fold, Label, Part, TextFormat, clipped
from peon_tui.ui.text.rows import Span
from peon_tui.ui.transcript.entry_builder import MARGIN, RAIL, EntryBuilder

CallProgress = Literal["running", "waiting", "done", "failed", "denied", "stopped"]

BRIEF_DIFF_LINES = 16
BRIEF_DIFF_FILES = 6
NAMED_IN_A_RUN = 3

_MARKS: dict[CallProgress, Span] = {
    "running": Span("●", "accent"),
    "waiting": Span("◆", "warning"),
    "done": Span("✓", "success"),
    "failed": Span("✗", "error"),
    "denied": Span("✗", "error"),
    "stopped": Span("■", "muted"),
}
_OUTPUT = TextFormat("muted", RAIL, RAIL, spans=terminal_spans)
_ARGUMENTS = TextFormat("", RAIL, RAIL)


def draw_call(
    entry: Entry,
    call: ToolCall,
    fold: Fold | None,
    progress: CallProgress,
    folder: str,
    steps: Sequence[Sequence[Part]] = (),
) -> list[Part]:
    """Draw one tool call. `steps` holds the parts of each thing that its subagent did."""
    failed = progress in ("failed", "denied")
    quiet = (call.kind in ("read", "search", "fetch") or _drafts_plan(call, folder)) and not failed
    # A waiting call's diff is on the request's card. A denied one's was never applied, and its
    # output is only the agent's echo of the notice below it.
    builder = EntryBuilder(
        entry, fold, "closed" if quiet or progress in ("waiting", "denied") else "brief"
    )
    diffs, output = diffs_of(entry), output_of(entry)
    builder.heading(_MARKS[progress], _headline(entry, call, progress, folder, len(steps)))
    if clipped(call.text.strip()) != call.text.strip() and not builder.truncates():
        builder.text(call.text.strip(), _ARGUMENTS, head=1)
    if steps and not builder.truncates():
        builder.nest(part for step in steps for part in step)
    elif steps and builder.fold == "brief" and progress in ("running", "waiting"):
        builder.nest([part for part in steps[-1] if part.handle][:1])
    if diffs and builder.shows("brief", "open"):
        _draw_diffs(builder, diffs, folder)
    # After a diff, the output only says that the edit was made.
    if output and (not diffs or failed) and builder.shows("brief", "open"):
        builder.text(output, _OUTPUT, head=2, tail=4)
    return builder.finish()


def draw_run(
    entries: Sequence[Entry], progress: CallProgress, folder: str, *, unfolded: bool
) -> list[Part]:
    """Draw one line that sums up several reads and searches."""
    calls = [entry.message for entry in entries if isinstance(entry.message, ToolCall)]
    subjects = list(dict.fromkeys(_subject(call, folder).text for call in calls))
    files = len({call.paths or call.text for call in calls if call.kind == "read"})
    searches = sum(call.kind == "search" for call in calls)
    phrases = [f"read {pluralise(files, 'file')}"] * bool(files)
    phrases += [f"searched for {pluralise(searches, 'pattern')}"] * bool(searches)
    spans = [Span(", ".join(phrases).capitalize(), "bold")]
    if not unfolded:
        named = [name if len(name) <= 24 else f"…{name[-23:]}" for name in subjects]
        more = ", …" * (len(named) > NAMED_IN_A_RUN)
        spans.append(Span(f"  {', '.join(named[:NAMED_IN_A_RUN])}{more}", "muted"))
    mark = _MARKS[progress]
    label = Label(tuple(spans), (mark._replace(text=f"{mark.text} "),))
    then: Fold = "closed" if unfolded else "open"
    return [Part(label, entries[0], toggle=(("run", entries[0].index), then), handle=True)]


def is_lookup(entry: Entry | None) -> bool:
    """Tell whether an entry may be collapsed into a run: a read or a search that did not fail."""
    if entry is None or entry.parent is not None or not isinstance(entry.message, ToolCall):
        return False
    return entry.message.kind in ("read", "search") and not (entry.result and entry.result.failed)


def was_denied(entry: Entry, following: Entry | None) -> bool:
    """Tell whether the next entry is the notice that this call was denied."""
    if not (entry.result and following and isinstance(following.message, Notice)):
        return False
    return entry.parent is None and following.message.denies == entry.result.call_id


def diffs_of(entry: Entry) -> Sequence[FileDiff]:
    proposed = entry.message.diffs if isinstance(entry.message, ToolCall) else ()
    return (entry.result and entry.result.diffs) or proposed


def output_of(entry: Entry) -> str:
    return ((entry.result and entry.result.text) or entry.output).rstrip().lstrip("\n")


def path_span(path: str, folder: str, line: int | None = None) -> Span:
    name = one_line(clipped(path.removeprefix(f"{split_host(folder)[1].rstrip('/')}/")))
    return Span(name, link=f"{path}:{line}" if line else path)


def _drafts_plan(call: ToolCall, folder: str) -> bool:
    """Tell whether it writes the agent's own copy of a plan, which then comes as a reply."""
    if call.kind != "edit" or len(call.paths) != 1:
        return False
    path = PurePath(call.paths[0])
    return path.match("plans/*.md") and not path.is_relative_to(folder)


def _headline(
    entry: Entry, call: ToolCall, progress: CallProgress, folder: str, steps: int
) -> Iterator[Span]:
    yield from (Span(one_line(clipped(call.name)), "bold"), Span("  "), _subject(call, folder))
    if counts := [count_changes(diff) for diff in diffs_of(entry)]:
        yield from (Span(" "), *change_spans(*map(sum, zip(*counts, strict=True))))
    if steps:
        yield Span(f"  {pluralise(steps, 'step')}", "muted")
    if entry.result and entry.result.exit_code:
        yield Span(f"  exit {entry.result.exit_code}", "error")
    if progress == "stopped":
        yield Span("  stopped", "muted")


def _subject(call: ToolCall, folder: str) -> Span:
    text = call.text.strip()
    if len(call.paths) == 1 and (not text or call.paths[0].endswith(text)):
        return path_span(call.paths[0], folder)
    if call.kind in ("read", "search", "edit") and folder != "/":
        text = (text or ", ".join(call.paths)).replace(f"{split_host(folder)[1]}/", "")
    return Span(printable(clipped(text)))


def _draw_diffs(builder: EntryBuilder, diffs: Sequence[FileDiff], folder: str) -> None:
    for number, diff in enumerate(diffs):
        if number == BRIEF_DIFF_FILES and builder.truncates():
            builder.omission(pluralise(len(diffs) - number, "more file"), MARGIN)
            return
        if len(diffs) > 1:
            name = path_span(diff.path, folder)
            builder.add(Label((name, Span(" "), *change_spans(*count_changes(diff))), MARGIN))
        surplus = diff.patch.rstrip("\n").count("\n") - BRIEF_DIFF_LINES
        if (surplus > 1 or len(diff.patch) > BRIEF_DIFF_LINES * 200) and builder.truncates():
            builder.add(DiffBody(diff, limit=BRIEF_DIFF_LINES + 1), MARGIN)
            builder.omission(pluralise(surplus, "more line") if surplus > 0 else "more", MARGIN * 2)
        else:
            builder.add(DiffBody(diff), MARGIN)
