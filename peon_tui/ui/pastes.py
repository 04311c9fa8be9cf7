"""Keeps what is pasted away from Textual's parser.

That parser turns an escape sequence inside a paste, and the text after it, into key presses. A
pasted log in colour could then press Enter or Esc, or answer a request.
"""

from collections.abc import Callable, Iterable, Iterator

from textual.events import Paste
from textual.message import Message

_START, _END = "\x1b[200~", "\x1b[201~"


class PasteGuard:
    def __init__(self, parse: Callable[[str], Iterable[Message]]) -> None:
        self._parse = parse
        self._pasted: list[str] | None = None
        self._recent = ""
        """A marker may be split between two reads."""

    def feed(self, text: str) -> Iterator[Message]:
        while text:
            marker = _START if self._pasted is None else _END
            before, found, after = (self._recent + text).partition(marker)
            piece, text = text[: len(text) - len(after)], after
            self._recent = "" if found else before[-len(marker) :]
            if self._pasted is None:
                # The parser sees both markers, so no key is held back to wait for one.
                yield from self._parse(piece)
                self._pasted = [] if found else None
                continue
            self._pasted.append(piece)
            if found:
                pasted, self._pasted = "".join(self._pasted).removesuffix(_END), None
                yield from (other for other in self._parse(_END) if not isinstance(other, Paste))
                yield Paste(pasted)
