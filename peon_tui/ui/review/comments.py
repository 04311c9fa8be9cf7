"""Comments on a diff, and the prompt that they become. Unsent ones are kept in the store."""

import os
from collections.abc import Collection, Iterator, Mapping
from dataclasses import asdict, dataclass
from pathlib import Path

from peon_tui.domain.transcript import fenced
from peon_tui.store.store import Store
from peon_tui.ui.review.naming import shown
from peon_tui.ui.review.sheet import Code, Heading, Sheet
from peon_tui.ui.transcript.parts import clipped
from peon_tui.workspace.diff import Line

SIGNS = {"context": " ", "added": "+", "removed": "-"}
QUOTED_LINES = 30
_KEY = "review comments"


@dataclass(frozen=True)
class Comment:
    anchor: str
    """Names the line that it is drawn under."""
    path: str
    at: int = 0
    lines: str = ""
    """`:3-5`, or nothing for the whole file."""
    quote: str = ""
    text: str = ""

    @property
    def place(self) -> str:
        return shown(self.path) + self.lines


def anchors_of(sheet: Sheet, block: int) -> list[str]:
    """Lines count from the old start of their hunk, which reverting another hunk does not move."""
    path = sheet.file_at(block).change.path
    match sheet.blocks[block].content:
        case Heading():
            return [path]
        case Code(passage, ends=True) as code:
            hunk = f"{path}\0{passage.hunk.old_start}"
            lines = dict.fromkeys(code.lines)
            return [f"{hunk}\0{line}\0{clipped(passage.lines[line].text)}" for line in lines]
        case _:
            return []


def lines_in(sheet: Sheet, blocks: range) -> list[Line]:
    """In the order of a unified diff, whatever the layout."""
    found = {
        (code.passage.hunk.old_start, code.passage.hunk.new_start, line): code.passage.lines[line]
        for block in blocks
        if isinstance(code := sheet.blocks[block].content, Code)
        for line in code.lines
    }
    return [found[key] for key in sorted(found)]


def comment_for(sheet: Sheet, blocks: range, comments: Mapping[str, Comment]) -> Comment:
    """The one that these blocks of a file have, or a blank one. Off the code, it is the file's."""
    path, lines = sheet.file_at(blocks[0]).change.path, lines_in(sheet, blocks)
    if not lines:
        return comments.get(path) or Comment(path, path)
    last = max(block for block in blocks if isinstance(sheet.blocks[block].content, Code))
    while not (anchors := anchors_of(sheet, last)):
        last += 1
    earlier = next((comments[anchor] for anchor in anchors if anchor in comments), None)
    if earlier and len(blocks) == 1:
        return earlier
    anchor, text = (earlier.anchor, earlier.text) if earlier else (anchors[-1], "")
    quote = "\n".join(_quoted(lines))
    return Comment(anchor, path, sheet.blocks[last].at, _numbers(lines), quote, text)


def as_prompt(comments: Collection[Comment], root: Path, cwd: str) -> str:
    """Paths are relative to the agent's folder, which may lie below the repository's root."""
    parts = ["I have reviewed your changes. Please address these comments."]
    for comment in in_order(comments):
        path = shown(os.path.relpath(root / comment.path, cwd))
        lines = (path + comment.lines, fenced(comment.quote, "diff"), comment.text)
        parts.append("\n".join(filter(None, lines)))
    return "\n\n".join(parts)


def in_order(comments: Collection[Comment]) -> list[Comment]:
    return sorted(comments, key=lambda comment: (comment.path, comment.at))


async def load(store: Store, thread_id: str) -> dict[str, Comment]:
    stored = await store.recall(thread_id, _KEY) or ()
    return {fields["anchor"]: Comment(**fields) for fields in stored}


async def save(store: Store, thread_id: str, comments: Collection[Comment]) -> None:
    await store.remember(thread_id, _KEY, [asdict(comment) for comment in comments] or None)


def _numbers(lines: list[Line]) -> str:
    new = [line.new_number for line in lines if line.new_number]
    numbers = new or [line.old_number for line in lines if line.old_number]
    span = f":{numbers[0]}" + f"-{numbers[-1]}" * (len(numbers) > 1)
    return span if new else f"{span} (removed)"


def _quoted(lines: list[Line]) -> Iterator[str]:
    yield from (SIGNS[line.kind] + clipped(line.text) for line in lines[:QUOTED_LINES])
    if len(lines) > QUOTED_LINES:
        yield " …"
