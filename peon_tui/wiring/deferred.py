"""Stands in for a part that is costly to load, and that its holder may never use."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

T = TypeVar("T")


def deferred(get: Callable[[], T]) -> T:
    """Give a stand-in that calls `get` only when one of its attributes is read."""

    class Deferred:
        def __getattr__(self, name: str) -> Any:
            return getattr(get(), name)

    return cast(T, Deferred())
