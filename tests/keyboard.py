"""What a terminal with kitty's keyboard protocol sends for a key, given Textual's name for it."""

import string

from textual.keys import _character_to_key, key_to_character

MODIFIERS = {"shift": 1, "alt": 2, "ctrl": 4, "super": 8}
TEXT_KEYS = {"enter": "\r", "tab": "\t", "backspace": "\x7f", "space": " "}
TEXT_KEYS |= {_character_to_key(mark): mark for mark in string.punctuation}
# The number and the final character of each key's sequence.
FUNCTION_KEYS = {
    "escape": (27, "u"),
    **dict(zip(["up", "down", "right", "left"], ((1, final) for final in "ABCD"), strict=True)),
    "home": (1, "H"),
    "end": (1, "F"),
    "insert": (2, "~"),
    "delete": (3, "~"),
    "pageup": (5, "~"),
    "pagedown": (6, "~"),
    **{
        f"f{index}": (number, "~")
        for index, number in enumerate([11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24], 1)
    },
}


def sequence_of(key):
    """A character stands for itself. Any other key is a name, such as "ctrl+shift+up"."""
    if len(key) == 1:
        return key
    *held, name = key.split("+")
    text = TEXT_KEYS.get(name) or key_to_character(name)
    if not held and name not in FUNCTION_KEYS:
        return text
    number, final = FUNCTION_KEYS.get(name) or (ord(text), "u")
    if held:
        return f"\x1b[{number};{1 + sum(MODIFIERS[each] for each in held)}{final}"
    return f"\x1b[{final}" if number == 1 else f"\x1b[{number}{final}"
