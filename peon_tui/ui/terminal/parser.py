"""Splits the terminal's input into keys, pastes and reports. It does no I/O and has no clock.

- A sequence is taken whole, by its syntax. One that means nothing is dropped, never typed.
- Nothing inside a paste presses a key.
- Whatever is unfinished ends at a pause, so no bytes can stop the keyboard.
"""

import re
from collections.abc import Iterator

from textual import constants
from textual.events import Key, Paste
from textual.message import Message

from peon_tui.ui.terminal import keys
from peon_tui.ui.terminal.keys import ESC
from peon_tui.ui.terminal.reports import ReportDecoder

STALL_SECONDS = 0.5
"""How long the rest of a sequence, or of a marked paste, may take to arrive."""
BURST_SECONDS = 0.05
"""The longest gap between the pieces of a paste that has no markers."""

_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_SEQUENCE = re.compile(
    r"""\x1b(?:
        \[M[^\x00-\x1f]{3}                      # the oldest mouse report
      | \[\[[A-E]                               # F1 to F5 on the Linux console
      | \[[0-9]+\$                              # Shift in rxvt
      | \[(?!M|\[)[0-?]*[ -/]*[@-~]             # any other control sequence
      | O[0-9;]*[@-~]
      | [\]P_][^\x00-\x1f]+(?:\x07|\x1b\\)      # an answer to another program's query
    )""",
    re.VERBOSE,
)
_UNFINISHED = re.compile(r"\x1b(?:\[M[^\x00-\x1f]{0,2}|\[\[|\[[0-?]*[ -/]*|O[0-9;]*)?")
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0e-\x1f\x7f]")
_LONGEST_KEY = 16


class InputParser:
    """Turns what is read from the terminal into Textual's messages."""

    def __init__(self, *, rxvt: bool = False) -> None:
        self._rxvt = rxvt
        self._reports = ReportDecoder()
        self._held = ""
        """The start of a sequence, or inside a paste what may be the start of its end."""
        self._paste: list[str] | None = None
        self._marked = False
        self._stalled = False
        """A marked paste was ended by a pause, and the rest of it may yet come."""

    @property
    def timeout(self) -> float | None:
        """The seconds of silence after which to call `pause`, if anything is unfinished."""
        if self._paste is not None:
            return STALL_SECONDS if self._marked else BURST_SECONDS
        if self._held:
            return STALL_SECONDS if self._held.lstrip(ESC)[1:] else constants.ESCAPE_DELAY
        return None

    def feed(self, text: str) -> list[Message]:
        """Take the text of one read. Lines that arrive together are a paste."""
        messages: list[Message] = []
        if self._paste is not None and not self._marked and _CONTROL.search(text):
            messages += self.pause()
        text, self._held = self._held + text, ""
        if self._paste is None:
            if self._stalled and _continues_paste(text):
                self._paste, self._marked = [], True
            elif _is_unmarked_paste(text):
                self._paste, self._marked = [], False
        self._stalled = False
        while text:
            take = self._take_keys if self._paste is None else self._take_paste
            text = take(text, messages)
        return messages

    def pause(self) -> list[Message]:
        """End whatever is unfinished."""
        held, self._held = self._held, ""
        if self._paste is not None:
            self._stalled = self._marked
            # The start of the end marker is kept out of the text.
            return list(self._end_paste())
        return list(_unfinished_keys(held))

    def _take_keys(self, text: str, messages: list[Message]) -> str:
        """Parse keys and reports up to the start of a paste, and return the text after that."""
        at = 0
        while at < len(text):
            if text[at] != ESC:
                messages += keys.typed(text[at])
                at += 1
            elif whole := _SEQUENCE.match(text, at):
                at = whole.end()
                if whole[0] == _PASTE_START:
                    self._paste, self._marked = [], True
                    return text[at:]
                messages += self._reports.decode(whole[0]) or keys.decode(whole[0], rxvt=self._rxvt)
            elif (whole := _SEQUENCE.match(text, at + 1)) and (key := self._older_key(whole[0])):
                messages.append(keys.with_alt(key))
                at = whole.end()
            else:
                at = self._take_fragment(text, at, messages)
        return ""

    def _older_key(self, sequence: str) -> Key | None:
        """Decode a key that rxvt and Terminal.app prefix with Esc for Alt. Others have a field."""
        if ";" in sequence or sequence.endswith("u"):
            return None
        return next(iter(keys.decode(sequence, rxvt=self._rxvt)), None)

    def _take_fragment(self, text: str, at: int, messages: list[Message]) -> int:
        """Deal with an Esc that starts no whole sequence. Returns where to go on."""
        start = _UNFINISHED.match(text, at)
        end = start.end() if start else at + 1
        if end == len(text) or _UNFINISHED.fullmatch(text, at + 1):
            self._held = text[at:]
            return len(text)
        if end == at + 1 and text[end] != ESC:
            messages += keys.after_escape(text[end])
            return end + 1
        messages += _unfinished_keys(text[at:end])
        return end

    def _take_paste(self, text: str, messages: list[Message]) -> str:
        """Collect a paste up to its end marker, and return the text after that."""
        assert self._paste is not None
        pasted, ended, rest = text.partition(_PASTE_END)
        if not ended and (cut := pasted.rfind(ESC)) >= 0 and _PASTE_END.startswith(pasted[cut:]):
            pasted, self._held = pasted[:cut], pasted[cut:]
        self._paste.append(pasted)
        if ended:
            messages += self._end_paste()
        return rest

    def _end_paste(self) -> Iterator[Paste]:
        pasted, self._paste = "".join(self._paste or ()), None
        if pasted:
            yield Paste(pasted)


def _unfinished_keys(fragment: str) -> list[Key]:
    """Decode an unfinished sequence as Esc, Alt+[ or Alt+Shift+O. Anything longer is dropped."""
    if fragment.startswith(ESC * 2):
        return keys.typed(ESC) + _unfinished_keys(fragment[1:])
    if len(fragment) == 2:
        return keys.after_escape(fragment[1])
    return keys.typed(ESC) if fragment == ESC else []


def _is_unmarked_paste(text: str) -> bool:
    """Detect plain text with Enter in the middle. Text that only ends in Enter was typed."""
    return "\r" in text.strip("\r\n") and not _CONTROL.search(text)


def _continues_paste(text: str) -> bool:
    if _PASTE_END in text:
        return _PASTE_START not in text.partition(_PASTE_END)[0]
    return len(text) > _LONGEST_KEY and not _CONTROL.search(text)
