"""Outside text, made safe to print. The store keeps the original; clean at the last moment."""

import re
import unicodedata
from collections.abc import Iterable

_ESCAPE_SEQUENCE = (
    r"(?:\x1b\[|\x9b)[0-?]*[ -/]*[@-~]"
    r"|(?:\x1b[\]PX^_]|[\x90\x98\x9d-\x9f])[^\x07\x1b\x9c\n]*(?:\x07|\x1b\\|\x9c)"
)
_CONTROL = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]"
_UNPRINTABLE = re.compile(f"{_ESCAPE_SEQUENCE}|{_CONTROL}")
_UNUSUAL = re.compile(r"[^\n -~]")
# Letters and marks by category, yet drawn as nothing.
_BLANK = re.compile(r"[\u034f\u115f\u1160\u2800\u3164\uffa0\ufe00-\ufe0f\U000e0100-\U000e01ef]")


def printable(text: str) -> str:
    """Remove control codes and escape sequences. Newlines and tabs stay."""
    return _UNPRINTABLE.sub("", text)


def one_line(text: str) -> str:
    return " ".join(printable(text).split())


def storable(text: str) -> str:
    """Replace the lone surrogates that stand for undecodable bytes, which JSON cannot hold."""
    return text.encode(errors="replace").decode()


def pluralise(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def reveal_hidden(text: str) -> str:
    """Spell out every hidden character, in text that the user is asked to approve."""

    def spell(match: re.Match[str]) -> str:
        character = match[0]
        hidden = unicodedata.category(character)[0] in "CZ" or _BLANK.match(character)
        return f"‹{character.encode('unicode_escape').decode()}›" if hidden else character

    return _UNUSUAL.sub(spell, text)


def reveal_hidden_in_code(text: str) -> str:
    """Spell out every hidden character but tabs, which in a diff only indent."""
    return "\t".join(map(reveal_hidden, text.split("\t")))


def some_of(names: Iterable[str], limit: int = 8) -> str:
    """The first few names as a phrase, with a count of the rest."""
    listed = list(names)
    rest = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
