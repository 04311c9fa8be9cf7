"""The base class of every command, event and message: an immutable, validated record."""

import contextlib
import importlib
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

# pydantic would search every installed package for plugins, which costs each command 5 ms, and show
# them every prompt. Its public switch is an environment variable, which the agents would inherit.
with contextlib.suppress(ImportError):
    vars(importlib.import_module("pydantic.plugin._loader"))["_plugins"] = {}


class Value(BaseModel):
    # Validators are built on first use: most processes meet only a few kinds of value.
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def but(self, **changes: Any) -> Self:
        """Return a validated copy with some fields changed. tests/mypy_plugin.py types the call."""
        return self.model_validate(self.__dict__ | changes)
