"""Reads the API's Protocols, to learn each operation's shape and how to carry its values."""

import importlib
import inspect
from collections.abc import AsyncGenerator, Callable
from functools import cache
from types import SimpleNamespace
from typing import Any, Literal, get_args, get_origin, get_type_hints

from pydantic import TypeAdapter

from peon_tui.api import Api
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError

TOPICS: dict[str, str] = {
    name: member.fget.__annotations__["return"]
    for name, member in vars(Api).items()
    if isinstance(member, property) and member.fget
}
"""The name of each topic's Protocol."""


class Operation:
    """One method of a topic, such as `threads.rename`."""

    def __init__(self, name: str, function: Any) -> None:
        self.name, self.signature = name, inspect.signature(function)
        self.parameters = get_type_hints(function)
        self.output: Any = self.parameters.pop("return")
        """The type of its result, of its stream's items, or of its listener's arguments."""
        self.shape: Literal["call", "stream", "subscription", "hint"] = "hint"
        if inspect.iscoroutinefunction(function):
            self.shape = "call"
        elif get_origin(self.output) is AsyncGenerator:
            self.shape, self.output = "stream", get_args(self.output)[0]
        elif listener := self.parameters.pop("listener", None):
            self.shape, self.output = "subscription", tuple[*get_args(listener)[0]]  # type: ignore[misc]
        elif self.output is not type(None):
            raise TypeError(f"{name} has none of the shapes that an operation can have.")

    def of(self, api: object) -> Any:
        """Return this operation's method on an API."""
        topic, _, method = self.name.partition(".")
        return getattr(getattr(api, topic), method)


@cache
def operations_of(topic: str) -> dict[str, Operation]:
    """List a topic's operations by their methods' names. An unknown topic has none."""
    if topic not in TOPICS:
        return {}
    protocol = getattr(importlib.import_module(f"peon_tui.api.{topic}"), TOPICS[topic])
    public = ((name, member) for name, member in vars(protocol).items() if name[0] != "_")
    return {name: Operation(f"{topic}.{name}", member) for name, member in public}


def api_of(method_for: Callable[[Operation], object]) -> object:
    """Make an API from a function that makes its methods. A topic is loaded at its first use."""

    class Topics:
        def __getattr__(self, topic: str) -> object:
            if topic not in TOPICS:
                raise AttributeError(topic)
            methods = {name: method_for(each) for name, each in operations_of(topic).items()}
            setattr(self, topic, made := SimpleNamespace(**methods))
            return made

    return Topics()


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def dump(kind: Any, value: object) -> Any:
    """Turn a value of that type into plain data."""
    return _adapter(kind).dump_python(value)


def load(kind: Any, data: object) -> Any:
    """Turn plain data into a value of that type. Raises `ValueError` if it does not fit."""
    return _adapter(kind).validate_python(data)


def dump_error(error: PeonError | ConfigError) -> dict[str, Any]:
    """Describe a refusal: its classes, its message, and the fields that its class annotates."""
    hints = get_type_hints(type(error))
    fields = {name: dump(kind, getattr(error, name)) for name, kind in hints.items()}
    classes = [kind.__name__ for kind in type(error).__mro__]
    return {"classes": classes, "message": str(error), "fields": fields}


def load_error(data: Any) -> Exception:
    """Rebuild a refusal, as the nearest of its classes that this process has loaded."""
    known: list[type[Exception]] = [PeonError, ConfigError]
    for each in known:
        known += each.__subclasses__()
    by_name = {each.__name__: each for each in known}
    kind = next((by_name[name] for name in data["classes"] if name in by_name), PeonError)
    error = kind.__new__(kind, str(data["message"]))
    for name, hint in get_type_hints(kind).items():
        setattr(error, name, load(hint, data["fields"][name]))
    return error
