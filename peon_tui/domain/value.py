"""The base of every command, event and message."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    # Validators are built on first use: most processes meet only a few kinds of value.
    model_config = ConfigDict(frozen=True, defer_build=True)

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return self.model_copy(update=changes)
