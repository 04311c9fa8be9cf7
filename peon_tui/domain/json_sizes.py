"""Estimates the memory that JSON takes once it is parsed, which its length does not bound.

`{}` is two bytes to send, and a kilobyte or more as a model, or as the errors of failing to be one.
"""

from pydantic import BaseModel

_OBJECT_BYTES, _VALUE_BYTES = 1_000, 150
_MOST_QUOTES = 4_000_000
"""Past this, cutting the strings out would itself take too much."""


def parsed_size(data: bytes) -> int:
    """Estimate the size in bytes, without parsing."""
    # One wide character makes every character of its string take four bytes.
    text = len(data) * (1 if data.isascii() and b"\\u" not in data else 4)
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"")
    if marks.count(b'"') <= _MOST_QUOTES:
        marks = b"".join(marks.split(b'"')[::2])  # punctuation in a string costs nothing more
    values = marks.count(b",") + marks.count(b"[") + marks.count(b'"')
    return text + values * _VALUE_BYTES + marks.count(b"{") * _OBJECT_BYTES


def size_of_models(*models: BaseModel | None) -> int:
    """Estimate the memory that these take together."""
    return sum(parsed_size(each.__pydantic_serializer__.to_json(each)) for each in models if each)
