"""Turns one character, or one whole escape sequence, into key events with Textual's names.

It reads kitty's protocol in full, xterm's modifyOtherKeys, and the older encodings. Textual's
tables of names are not public, and tests/ui/terminal fails if they change.
"""

import re
import sys

from textual._ansi_sequences import ANSI_SEQUENCES_KEYS
from textual._keyboard_protocol import FUNCTIONAL_KEYS, MODIFIER_FUNCTIONAL_KEYS
from textual.events import Key
from textual.keys import _character_to_key

from peon_tui.ui.terminal.layouts import shortcut_letter

ESC = "\x1b"

_NUMBERED = re.compile(r"\x1b\[([0-9:;]*)([u~A-DFHP-S])")
_MODIFIED_SS3 = re.compile(r"\x1bO(?:1;)?(?=[0-9])")
"""Konsole and older xterms spell Shift+F3 as `ESC O 2 R`."""
_MODIFIER_BITS = {"shift": 1, "alt": 2, "ctrl": 4, "super": 8, "hyper": 16, "meta": 32}
"""The higher bits are Caps Lock and Num Lock, which change no shortcut."""
_RELEASE = 3
_LONGEST_NUMBER = 7
_KITTY_KEYS = range(57344, 63744)
_KEYPAD = dict(zip(range(57399, 57417), "0123456789./*-+\r=,", strict=True))
_NOT_KEYS = {*MODIFIER_FUNCTIONAL_KEYS, "caps_lock", "num_lock", "scroll_lock"}
_CONTROL_BYTES = {
    "ctrl+left_square_bracket": "escape",
    "ctrl+h": "backspace",
    "ctrl+i": "tab",
    "ctrl+m": "enter",
    "shift+backspace": "backspace",
}
"""These are one byte in older terminals, and people press them for what that byte does."""
_WORD_KEYS = {"b": "ctrl+left", "f": "ctrl+right", "\x7f": "ctrl+w", "\t": "shift+tab"}
"""After Esc. Textual's own fields know them by these names."""
_CORRECTIONS = {"\x1b[7^": "ctrl+home", "\x1b[8^": "ctrl+end", "\x1bOb": "ctrl+down"}
_RXVT_SHIFTED = {
    f"\x1b[{code}~": f"shift+f{number}"
    for number, code in enumerate((25, 26, 28, 29, 31, 32, 33, 34), start=3)
}


def typed(character: str) -> list[Key]:
    """Decode the key that sent a lone character."""
    if "\x80" <= character <= "\x9f":
        return []
    known = ANSI_SEQUENCES_KEYS.get(character)
    name = known[0].value if isinstance(known, tuple) else _character_to_key(character)
    return [Key(name, character)]


def after_escape(character: str) -> list[Key]:
    """Decode Esc and a character sent together, which is how older terminals spell Alt."""
    if character in _WORD_KEYS:
        return [Key(_WORD_KEYS[character], None)]
    if character == "\r":
        return [Key("alt+enter", None)]
    if not character.isprintable():
        return typed(ESC) + typed(character)
    return _shortcut(character, {"alt", "shift"} if character.isupper() else {"alt"})


def with_alt(key: Key) -> Key:
    *modifiers, name = key.key.split("+")
    return _named(name, {"alt", *modifiers})


def decode(sequence: str, *, rxvt: bool = False) -> list[Key]:
    """Decode an escape sequence into keys. There are none if it is unknown or malformed."""
    if name := _CORRECTIONS.get(sequence) or (rxvt and _RXVT_SHIFTED.get(sequence)):
        return [Key(name, None)]
    sequence = _MODIFIED_SS3.sub("\x1b[1;", sequence)
    if (match := _NUMBERED.fullmatch(sequence)) and (keys := _numbered(*match.groups())):
        return keys
    known = ANSI_SEQUENCES_KEYS.get(sequence)
    if isinstance(known, str):
        return typed(known)
    if isinstance(known, tuple) and len(known) == 1 and not sequence.endswith("u"):
        return [Key(known[0].value, None)]
    return []


def _numbered(parameters: str, final: str) -> list[Key]:
    """Decode `code:shifted:base ; modifiers:event ; text`, of which any part may be missing."""
    fields = [[_number(part) for part in field.split(":")] for field in parameters.split(";")]
    codes, state, text, *_ = *fields, [0], [0]
    code, shifted, base, *_ = *codes, 0, 0
    held, event, *_ = *state, 0
    if event == _RELEASE:
        return []
    modifiers = {name for name, bit in _MODIFIER_BITS.items() if max(held - 1, 0) & bit}
    if final == "~" and code == 27:
        # xterm puts the character last, with Shift already applied.
        code, shifted, text, final = text[0], text[0], [], "u"
    if final != "u":
        name = FUNCTIONAL_KEYS.get(f"{code or 1}{final}")
        return [_named(name, modifiers)] if name else []

    character = _KEYPAD.get(code) or _character(code)
    written = "".join(c for c in map(_character, text) if c >= " " and c != "\x7f")
    # Option on a Mac, and AltGr, make another character. Alt proper repeats the key's own.
    composed = modifiers <= {"shift", "alt"} and written.lower() != character.lower()
    if written and (modifiers <= {"shift"} or (composed and not written.isascii())):
        return [key for each in written for key in typed(each)]
    if character in ("\r", "\t", "\b", "\x7f", ESC):
        return [_named(typed(character)[0].key, modifiers)]
    if code in _KITTY_KEYS and code not in _KEYPAD:
        name = FUNCTIONAL_KEYS.get(f"{code}u")
        return [_named(name, modifiers)] if name and name not in _NOT_KEYS else []
    if not (character and character.isprintable()):
        return []
    if modifiers <= {"shift"}:
        upper = _character(shifted) or character.upper()
        return [key for each in (upper if modifiers else character) for key in typed(each)]
    return _shortcut(character, modifiers, _character(base))


def _shortcut(character: str, modifiers: set[str], base: str = "") -> list[Key]:
    return [_named(_character_to_key(shortcut_letter(character.lower()[0], base)), modifiers)]


def _named(name: str, modifiers: set[str]) -> Key:
    key = "+".join([*sorted(modifiers), name])
    return Key(_CONTROL_BYTES.get(key, key), None)


def _number(digits: str) -> int:
    return int(digits) if 0 < len(digits) <= _LONGEST_NUMBER else 0


def _character(code: int) -> str:
    return chr(code) if 0 < code <= sys.maxunicode and not 0xD800 <= code <= 0xDFFF else ""
