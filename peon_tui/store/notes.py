"""Typed values that are kept beside the log, such as drafts, trust and agents' profiles."""

import logging
from functools import cached_property
from typing import Generic, TypeVar

from pydantic import TypeAdapter

from peon_tui.store.store import Store

log = logging.getLogger(__name__)
T = TypeVar("T")


class Note(Generic[T]):
    """One kind of note. Its key and its type's fields are stored, so they must not be renamed.

    A note's scope is a thread's id (it goes when the thread is deleted), a project, or "".
    """

    def __init__(self, key: str, kind: type[T]) -> None:
        self._key, self._kind = key, kind

    async def read(self, store: Store, scope: str) -> T | None:
        """Return the scope's note, or None if it has none that can be read."""
        try:
            stored = await store.recall(scope, self._key)
            return None if stored is None else self._adapter.validate_python(stored)
        except ValueError:
            log.warning("Skipped a damaged note: %s", self._key)
            return None

    async def scopes(self, store: Store) -> list[str]:
        """List the scopes that have this note."""
        return await store.scopes(self._key)

    async def write(self, store: Store, scope: str, value: T | None) -> None:
        """Replace the scope's note, or with None remove it."""
        stored = None if value is None else self._adapter.dump_python(value)
        await store.remember(scope, self._key, stored)

    @cached_property
    def _adapter(self) -> TypeAdapter[T]:
        return TypeAdapter(self._kind)
