"""Replays the patches that an agent reported, to learn what its edits alone did to a file.

Pure. The patches were made to be read and not applied: an agent may show tabs as spaces, drop
carriage returns, or give only a fragment of a line. So lines are compared without
those differences, and their bytes come from the real file wherever it has them.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from peon_tui.domain.diff import parse_hunks, split_lines


class _Hunk(NamedTuple):
    start: int  # from 0, once the hunks before it have been applied
    rows: list[tuple[str, bytes]]  # each line with its mark: " ", "-" or "+"

    def side(self, mark: str) -> list[bytes]:
        return [line for own, line in self.rows if own in (" ", mark)]


def same_text(one: bytes, other: bytes) -> bool:
    """Whether they differ only in ways that a reported patch cannot show."""
    return one == other or list(map(_key, split_lines(one))) == list(map(_key, split_lines(other)))


def replayed(patches: Sequence[str], before: bytes, after: bytes) -> bytes | None:
    """Apply the patches to `before`, or return None if they do not fit."""
    return _apply([hunk for patch in patches for hunk in _hunks(patch)], before, after)


def taken_back(patches: Sequence[str], before: bytes, after: bytes) -> bytes | None:
    """Reverse the patches in `after`, or return None if they do not fit."""
    hunks = [hunk for patch in patches for hunk in _hunks(patch)]
    if not all(hunk.side("-") for hunk in hunks):
        return None  # a whole file was written, and the patch does not say over what
    opposite = {"+": "-", "-": "+", " ": " "}
    back = [_Hunk(h.start, [(opposite[mark], line) for mark, line in h.rows]) for h in hunks]
    return _apply(back[::-1], after, before)


def _apply(hunks: Sequence[_Hunk], content: bytes, other: bytes) -> bytes | None:
    lines = split_lines(content)
    keys = list(map(_key, lines))
    spelling = {_key(line): line for line in lines + split_lines(other)}
    for hunk in hunks:
        old = list(map(_key, hunk.side("-")))
        if not old:
            start, stop, new = 0, len(lines), [spelling.get(_key(x), x) for x in hunk.side("+")]
        elif (found := _find(keys, old, hunk.start)) is not None:
            start, stop, new = found, found, []
            for mark, line in hunk.rows:
                if mark != "-":
                    new.append(lines[stop] if mark == " " else spelling.get(_key(line), line))
                stop += mark != "+"
        else:
            text, fragment = b"\n".join(keys), b"\n".join(old)
            if not fragment or text.count(fragment) != 1:
                return None
            head, _, tail = text.partition(fragment)
            start = head.count(b"\n")
            stop = start + len(old)
            middle = b"\n".join(map(_key, hunk.side("+")))
            whole = head.rpartition(b"\n")[2] + middle + tail.partition(b"\n")[0]
            new = [spelling.get(key, key + b"\n") for key in whole.split(b"\n")]
        lines[start:stop], keys[start:stop] = new, map(_key, new)
    ended = (line if line.endswith(b"\n") else line + b"\n" for line in lines[:-1])
    return b"".join([*ended, *lines[-1:]])


def _find(keys: list[bytes], wanted: list[bytes], expected: int) -> int | None:
    """Find the lines: in their stated place, or else in one place only."""
    if keys[expected : expected + len(wanted)] == wanted:
        return expected
    starts = (start for start, key in enumerate(keys) if key == wanted[0])
    places = [start for start in starts if keys[start : start + len(wanted)] == wanted]
    return places[0] if len(places) == 1 else None


def _hunks(patch: str) -> Iterator[_Hunk]:
    for hunk in parse_hunks(patch.encode(errors="replace")):
        if hunk.old_start or hunk.new_start:  # with no place, an addition would pass for the file
            rows = [(row[0], row[1:].encode() + b"\n") for row in hunk.lines.rows]
            yield _Hunk(max(hunk.new_start - 1, 0), rows)


def _key(line: bytes) -> bytes:
    return line.rstrip(b"\r\n").removeprefix(b"\xef\xbb\xbf").replace(b"\t", b"  ")
