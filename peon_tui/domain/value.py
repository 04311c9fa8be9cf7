"""The base class of every command, event and message: an immutable, validated record."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict


class Value(BaseModel):
    # Validators are built on first use: most processes meet only a few kinds of value.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: Any) -> Self:
        """Return a validated copy with some fields changed. tests/mypy_plugin.py types the call."""
        return self.model_validate(self.__dict__ | changes)
