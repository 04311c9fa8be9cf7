"""Arranges a thread's entries as parts: folded, nested, collapsed into runs, or spaced apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple, assert_never

from peon_tui.domain.events import Commit, MessageChunkReceived, ThreadRewound
from peon_tui.domain.messages import (
    AssistantText,
    Entry,
    Notice,
    ThinkingBlock,
    ToolCall,
    TurnEnd,
    UserText,
)
from peon_tui.domain.requests import Approval
from peon_tui.ui.text.markdown.document import Document
from peon_tui.ui.text.parts import Fold, FoldKey, Label, Part
from peon_tui.ui.transcript import messages, tool_calls
from peon_tui.ui.transcript.entry_builder import MARGIN
from peon_tui.ui.transcript.pages import PAGE, Pages

LONGEST_RUN = 256
DEEPEST_SUBAGENT = 6
_BLANK = Label()


@dataclass
class Folds:
    """What the user has folded or unfolded. The rest has the default of its kind."""

    chosen: dict[FoldKey, Fold] = field(default_factory=dict)
    all_open: bool = False

    def get(self, key: FoldKey) -> Fold | None:
        return self.chosen.get(key, "open" if self.all_open else None)


class _DrawnEntry(NamedTuple):
    entry: Entry
    inputs: object
    parts: list[Part]


class Outline:
    """Gives the parts of any entry, and caches those near the screen."""

    def __init__(self, pages: Pages, folds: Folds) -> None:
        self.pages, self.folds = pages, folds
        self._parts: dict[int, Sequence[Part]] = {}
        self._runs: dict[int, range] = {}
        self._drawn_entries: dict[int, _DrawnEntry] = {}
        self._documents: dict[int, Document] = {}
        self._kept = range(0)

    def parts(self, index: int) -> Sequence[Part]:
        """Give an entry's parts, or none if it is drawn within another. May raise `NotReady`."""
        if (parts := self._parts.get(index)) is None:
            parts = self._parts[index] = self._placed(index)
        return parts

    def apply(self, commit: Commit) -> None:
        self.pages.apply(commit)
        for event in commit.events:
            if isinstance(event, ThreadRewound):
                self._documents.clear()
                self.folds.chosen = {
                    k: f for k, f in self.folds.chosen.items() if k[1] < event.size
                }
            if isinstance(event, MessageChunkReceived) and event.offset and event.parent is None:
                # The commonest event by far, and one that touches no other entry.
                self._parts.pop(event.index, None)
            else:
                self._forget_arrangement()

    def fold(self, key: FoldKey, fold: Fold) -> None:
        self.folds.chosen[key] = fold
        self._forget_arrangement()

    def toggle_all(self) -> None:
        self.folds.all_open = not self.folds.all_open
        self.folds.chosen.clear()
        self._forget_arrangement()

    def expose(self, index: int, *, unfold: bool) -> int:
        """Open whatever hides an entry, and return the index under which it is drawn."""
        keys: list[FoldKey] = [("entry", index)] if unfold else []
        while (entry := self.pages.entry(index)) and entry.parent is not None:
            index = entry.parent
            keys.append(("entry", index))
        if len(run := self._run(index)) > 1:
            keys.append(("run", run.start))
        for key in keys:
            self.fold(key, "open")
        return index

    def keep_near(self, first: int, last: int) -> None:
        """Forget what is far from these entries."""
        kept = range((first // PAGE - 2) * PAGE, (last // PAGE + 3) * PAGE)
        if kept != self._kept:
            self._kept = kept
            self.pages.keep_only(kept)
            self._forget_arrangement()
            self._drawn_entries = {i: each for i, each in self._drawn_entries.items() if i in kept}
            self._documents = {i: each for i, each in self._documents.items() if i in kept}

    def _forget_arrangement(self) -> None:
        self._parts.clear()
        self._runs.clear()

    def _placed(self, index: int) -> Sequence[Part]:
        entry = self.pages.entry(index)
        if entry is None or entry.parent is not None:
            return ()
        run = self._run(index)
        parts = self._in_run(entry, run) if len(run) > 1 else self._drawn(entry)
        if parts and index and not _belong_together(self.pages.entry(index - 1), entry):
            return [Part(_BLANK, entry), *parts]
        return parts

    def _run(self, index: int) -> range:
        """Find the unbroken run of reads and searches around an entry."""
        if index not in self._runs:
            start, stop = index, index + 1
            if tool_calls.is_lookup(self.pages.entry(index)):
                while start % LONGEST_RUN and tool_calls.is_lookup(self.pages.entry(start - 1)):
                    start -= 1
                while stop % LONGEST_RUN and tool_calls.is_lookup(self.pages.entry(stop)):
                    stop += 1
            self._runs |= dict.fromkeys(run := range(start, stop), run)
        return self._runs[index]

    def _in_run(self, entry: Entry, run: range) -> list[Part]:
        unfolded = self.folds.get(("run", run.start)) == "open"
        own = self._drawn(entry) if unfolded else []
        own = [part._replace(indent=MARGIN + part.indent) for part in own]
        if entry.index != run.start:
            return own
        members = list(filter(None, map(self.pages.entry, run)))
        unfinished = (self._progress(member) for member in members if not member.result)
        progress: tool_calls.CallProgress = next(unfinished, "done")
        folder = self._folder_of(members[0])
        return [*tool_calls.draw_run(members, progress, folder, unfolded=unfolded), *own]

    def _drawn(self, entry: Entry, depth: int = 0) -> list[Part]:
        message, fold = entry.message, self.folds.get(("entry", entry.index))
        progress = self._progress(entry)
        if isinstance(message, ToolCall) and message.kind == "agent" and depth < DEEPEST_SUBAGENT:
            steps = self._steps(entry.index, fold, depth + 1)
            return tool_calls.draw_call(
                entry, message, fold, progress, self._folder_of(entry), steps
            )
        inputs = fold, progress, self._folder_of(entry)
        drawing = self._drawn_entries.get(entry.index)
        if not (drawing and drawing.entry is entry and drawing.inputs == inputs):
            drawing = _DrawnEntry(entry, inputs, self._draw(entry, fold, progress))
            self._drawn_entries[entry.index] = drawing
        return drawing.parts

    def _steps(self, index: int, fold: Fold | None, depth: int) -> list[list[Part]]:
        """Draw a subagent's steps.

        Folded, it shows only its latest call, and the rest are empty.
        """
        children = self.pages.children(index)
        latest = [child for child in children if isinstance(child.message, ToolCall)][-1:]
        if fold == "open":
            return [self._drawn(child, depth) for child in children]
        shown = [self._drawn(child, depth) for child in latest]
        return [[]] * (len(children) - len(shown)) + shown

    def _draw(
        self, entry: Entry, fold: Fold | None, progress: tool_calls.CallProgress
    ) -> list[Part]:
        growing = progress == "running"
        document: Callable[[], Document] = partial(self._document, entry, growing)
        match message := entry.message:
            case UserText():
                return messages.draw_prompt(entry, message, fold)
            case AssistantText():
                return [] if message.text.isspace() else messages.draw_reply(entry, fold, document)
            case ThinkingBlock():
                return messages.draw_thinking(entry, fold, growing, document)
            case ToolCall():
                return tool_calls.draw_call(entry, message, fold, progress, self._folder_of(entry))
            case Notice():
                return messages.draw_notice(entry, message, fold)
            case TurnEnd():
                return messages.draw_turn_end(entry, message, fold, self.folder)
            case _:
                assert_never(message)

    def _document(self, entry: Entry, growing: bool) -> Document:
        if (document := self._documents.get(entry.index)) is None:
            style = "muted" if isinstance(entry.message, ThinkingBlock) else ""
            document = self._documents[entry.index] = Document(style)
        document.read(entry.message.text, growing)
        return document

    def _progress(self, entry: Entry) -> tool_calls.CallProgress:
        if entry.result and entry.result.failed:
            denied = tool_calls.was_denied(entry, self.pages.entry(entry.index + 1))
            return "denied" if denied else "failed"
        if entry.result:
            return "done"
        thread = self.pages.thread
        if thread is None or (still_open := thread.open.get(entry.index)) is None:
            return "stopped"
        asked = {each.call.call_id for each in thread.requests if isinstance(each, Approval)}
        return "waiting" if still_open.call_id in asked else "running"

    def _folder_of(self, entry: Entry) -> str:
        """Find the folder that a call's paths are relative to, even if its worktree has gone."""
        return thread.folder_of(entry.turn) if (thread := self.pages.thread) else ""

    @property
    def folder(self) -> str:
        return thread.cwd if (thread := self.pages.thread) else ""


def _belong_together(previous: Entry | None, entry: Entry) -> bool:
    """Tell whether two entries go without a blank line between them.

    Tool calls do, except after a diff, and so does thinking with what it led to.
    """
    if previous and tool_calls.was_denied(previous, entry):
        return True
    if previous is None or isinstance(entry.message, UserText | TurnEnd | Notice):
        return False
    if isinstance(previous.message, ThinkingBlock) and previous.parent is None:
        return True
    if previous.parent is None and tool_calls.diffs_of(previous):
        return False
    after_call = previous.parent is not None or isinstance(previous.message, ToolCall)
    return after_call and isinstance(entry.message, ToolCall)
