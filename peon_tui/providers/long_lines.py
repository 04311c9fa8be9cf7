"""Gathers a line of JSON as it arrives, and moves any very long output in it to a file.

To parse, store or draw a text takes one call that holds the GIL, and several copies. So the thread
keeps the two ends of such a text, with the name of the file. A call's input is never cut.
"""

import contextlib
import json
import re
import zlib
from collections.abc import Callable
from pathlib import Path

from peon_tui.domain.basics import new_id

MAX_OUTPUT_SIZE = 2_000_000
"""The longest output that a thread holds whole."""
END_CHARACTERS = 200_000
"""How much is kept of each end."""
_OUTPUT_KEY = re.compile(rb'"(?:text|content|stdout|stderr|error|\w*[oO]utput)"\s*:\s*"\Z')
_KEY_BYTES = 64
_INPUT_KEYS = (b'"input"', b'"rawInput"', b'"arguments"', b'"tool_params"')
_TOKEN = re.compile(rb'"[^"]*"|[][{}]')
_UNFINISHED_CHARACTER = re.compile(
    rb"(?:(?:\\u[dD][89abAB]..)?(?:\\(?:u.{0,3})?)?|[\xc0-\xff][\x80-\xbf]{0,2})\Z"
)
_CHARACTER_BYTES = 12


class _LongText:
    """A text that is written to a file piece by piece, of which only the ends are held."""

    def __init__(self, folder: Path, previous: "_LongText | None") -> None:
        self._file = folder / f"output-{new_id()}.txt"
        self._head = self._tail = self._failure = ""
        self._size = self._checksum = 0
        self._previous = previous and not previous._failure and previous._fingerprint()
        self._supersedes: Path | None = None

    def add(self, text: str) -> None:
        self._head += text[: END_CHARACTERS - len(self._head)]
        self._tail = (self._tail + text)[-END_CHARACTERS:]
        data = text.encode()
        if self._previous:
            file, size, checksum = self._previous
            shared = size - self._size
            if 0 < shared <= len(data) and zlib.crc32(data[:shared], self._checksum) == checksum:
                self._supersedes = file
        self._size, self._checksum = self._size + len(data), zlib.crc32(data, self._checksum)
        try:
            if not self._failure:
                self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with self._file.open("ab") as output:
                    output.write(data)
        except OSError as error:
            self._failure = str(error.strerror)
            self.delete()

    def finish(self) -> str:
        """Give the text's ends, and say where the rest is."""
        if self._supersedes and not self._failure:
            # Agents repeat a result in several fields, or send all the output so far each time.
            with contextlib.suppress(OSError):
                self._supersedes.unlink(missing_ok=True)  # renaming over a file syncs it
                self._file = self._file.rename(self._supersedes)
        note = f"The middle of this {self._size / 10**6:,.0f} MB text is left out."
        saved = f"All of it is in {self._file}"
        rest = f"It could not be saved: {self._failure}." if self._failure else saved
        return f"{self._head}\n[…]\n{self._tail}\n{note} {rest}"

    def delete(self) -> None:
        with contextlib.suppress(OSError):
            self._file.unlink()

    def _fingerprint(self) -> tuple[Path, int, int]:
        return self._file, self._size, self._checksum


class UnfinishedLine:
    """The line that is arriving. With no `folder` for long texts, it is kept whole."""

    def __init__(self, folder: Path | None, unescape: Callable[[bytearray], str]) -> None:
        self._folder, self._unescape = folder, unescape
        self._text: _LongText | None = None
        self._last_text: _LongText | None = None
        self._begin()

    def add(self, piece: bytes | bytearray) -> None:
        self.size += len(piece)
        self._kept += piece
        if self._text is None and self._folder and self._is_in_long_output():
            self._text = _LongText(self._folder, self._last_text)
        if self._text:
            self._move_out(self._text)

    def take(self) -> bytearray:
        """Give the line so far, and begin the next."""
        if self._text:
            self._text.delete()
        line, self._text = self._kept, None
        self._begin()
        return line

    def _begin(self) -> None:
        self.size = 0
        """How many bytes have come."""
        self._kept = bytearray()
        self._scanned = self._after_quote = self._judged = 0

    def _is_in_long_output(self) -> bool:
        masked = _masked(self._kept[self._scanned :])
        if (quote := masked.rfind(b'"')) >= 0:
            self._after_quote = self._scanned + quote + 1
        self._scanned = len(self._kept) - masked.endswith(b"\\")
        start = self._after_quote
        if len(self._kept) - start <= MAX_OUTPUT_SIZE or start == self._judged:
            return False
        self._judged = start
        has_key = _OUTPUT_KEY.search(self._kept[max(0, start - _KEY_BYTES) : start])
        return bool(has_key) and not _ends_in_input(self._kept[: start - 1])

    def _move_out(self, text: _LongText) -> None:
        """Move whole characters to the file. At the closing quote, put the text's ends back."""
        start = self._after_quote
        masked = _masked(self._kept[start:])
        if not (closed := (length := masked.find(b'"')) >= 0):
            unfinished = _UNFINISHED_CHARACTER.search(masked, len(masked) - _CHARACTER_BYTES)
            length = unfinished.start() if unfinished else len(masked)
        text.add(self._unescape(self._kept[start : start + length]))
        ends = json.dumps(text.finish())[1:-1].encode() if closed else b""
        self._kept[start : start + length] = ends
        if closed:
            self._text, self._last_text, self._scanned = None, text, start + len(ends)
            self.add(b"")


def _ends_in_input(data: bytearray) -> bool:
    """Tell whether unfinished JSON stops in a call's arguments, or in the record of a new file.

    Those are what the user approves, and what tells the agent's edits from anyone else's.
    """
    inputs, previous = [False], b""
    for match in _TOKEN.finditer(bytes(_masked(data))):
        if (token := match[0]) in (b"{", b"["):
            inputs.append(previous in _INPUT_KEYS)
        elif token in (b"}", b"]"):
            inputs = inputs[:-1] or [False]
        elif (previous, token) == (b'"type"', b'"create"'):
            inputs[-1] = True
        previous = token
    return any(inputs)


def _masked(data: bytearray) -> bytearray:
    """Blank escaped quotes and backslashes, so that each one left has its meaning in JSON."""
    return data.replace(b"\\\\", b"__").replace(b'\\"', b"__")
