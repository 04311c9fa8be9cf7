"""Comments on a diff, and the prompt that they become."""

import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path

from peon_tui.api.drafts import Comment
from peon_tui.domain.diff import DiffLine
from peon_tui.domain.outside_text import outside_name, outside_text
from peon_tui.ui.review.layout import Code, DiffLayout, Heading
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.text.parts import clipped

SIGNS = {"context": " ", "added": "+", "removed": "-"}
QUOTED_LINES = 30


def place_of(comment: Comment) -> str:
    return display_path(comment.path) + comment.lines


def anchors_of(diff_layout: DiffLayout, block: int) -> list[str]:
    """Name a block's lines, from their hunk's old start, which other reverts do not move."""
    path = diff_layout.file_at(block).change.path
    match diff_layout.blocks[block].content:
        case Heading():
            return [path]
        case Code(paired_hunk, ends=True) as code:
            hunk = f"{path}\0{paired_hunk.hunk.old_start}"
            lines = dict.fromkeys(code.lines)
            return [f"{hunk}\0{line}\0{clipped(paired_hunk.lines[line].text)}" for line in lines]
        case _:
            return []


def lines_in(diff_layout: DiffLayout, blocks: range) -> list[DiffLine]:
    """List the blocks' lines in the order of a unified diff, whatever the layout."""
    found = {
        (
            code.paired_hunk.hunk.old_start,
            code.paired_hunk.hunk.new_start,
            line,
        ): code.paired_hunk.lines[line]
        for block in blocks
        if isinstance(code := diff_layout.blocks[block].content, Code)
        for line in code.lines
    }
    return [found[key] for key in sorted(found)]


def comment_for(diff_layout: DiffLayout, blocks: range, comments: Mapping[str, Comment]) -> Comment:
    """Return these blocks' comment, or a blank one. Off the code, it is the file's."""
    path, lines = diff_layout.file_at(blocks[0]).change.path, lines_in(diff_layout, blocks)
    if not lines:
        return comments.get(path) or Comment(path, path)
    last = max(block for block in blocks if isinstance(diff_layout.blocks[block].content, Code))
    while not (anchors := anchors_of(diff_layout, last)):
        last += 1
    earlier = next((comments[anchor] for anchor in anchors if anchor in comments), None)
    if earlier and len(blocks) == 1:
        return earlier
    anchor, text = (earlier.anchor, earlier.text) if earlier else (anchors[-1], "")
    quote = "\n".join(_quoted(lines))
    return Comment(anchor, path, diff_layout.blocks[last].at, _numbers(lines), quote, text)


def as_prompt(comments: Collection[Comment], root: Path, cwd: str) -> str:
    """Word the comments as a prompt, with paths relative to the agent's folder."""
    parts = ["I have reviewed your changes. Please address these comments."]
    for comment in in_order(comments):
        path = display_path(os.path.relpath(root / comment.path, cwd))
        lines = (
            outside_name(path) + comment.lines,
            outside_text(comment.quote, "diff"),
            comment.text,
        )
        parts.append("\n".join(filter(None, lines)))
    return "\n\n".join(parts)


def in_order(comments: Collection[Comment]) -> list[Comment]:
    return sorted(comments, key=lambda comment: (comment.path, comment.at))


def _numbers(lines: list[DiffLine]) -> str:
    new = [line.new_number for line in lines if line.new_number]
    numbers = new or [line.old_number for line in lines if line.old_number]
    span = f":{numbers[0]}" + f"-{numbers[-1]}" * (len(numbers) > 1)
    return span if new else f"{span} (removed)"


def _quoted(lines: list[DiffLine]) -> Iterator[str]:
    yield from (SIGNS[line.kind] + clipped(line.text) for line in lines[:QUOTED_LINES])
    if len(lines) > QUOTED_LINES:
        yield " …"
