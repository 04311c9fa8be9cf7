"""Works out from an operation's declaration which host a call of it is for.

An argument names a host by its parameter's name (`thread_id`, `folder`) or by its type (`Setup`,
`Race`). So a new operation needs no code here, unless it returns paths as plain strings.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, get_args, get_origin

from peon_tui.api.wire.operations import Operation
from peon_tui.domain.basics import PeonError
from peon_tui.domain.host_paths import on_host, split_host
from peon_tui.domain.race import Race
from peon_tui.domain.state import Setup, Thread

Arguments = dict[str, Any]

LISTS = ("thread_ids", "paths")
"""Parameters whose items may be on different hosts, each of which is asked about its own."""
_FOLDERS = ("project", "folder", "cwd")
_OF_THIS_PROCESS = ("doctor", "host", "imports")
_ABOUT_AGENTS = ("agents", "logins")
_RETURN_PATHS = (
    "files.complete_folder",
    "files.existing",
    "files.existing_folders",
    "files.find_folder",
    "projects.in_use",
    "projects.root",
)


def bound(operation: Operation, args: tuple[object, ...], kwargs: Arguments) -> Arguments:
    """Give a call's arguments by name."""
    return dict(list(operation.signature.bind(None, *args, **kwargs).arguments.items())[1:])


def hosts_named(arguments: Arguments, of_thread: Mapping[str, str | None]) -> set[str | None]:
    """Find the hosts that the arguments name. None is this machine. Refuses more than one."""
    hosts: set[str | None] = set()
    # Any later id is a request's or a task's, which may look like anything.
    thread = next((name for name in arguments if name.endswith("_id")), None)
    for name, value in arguments.items():
        id = value.racers[0] if isinstance(value, Race) and value.racers else None
        if isinstance(value, Setup):
            hosts.add(split_host(value.cwd)[0])
        elif name in _FOLDERS and value:
            hosts.add(split_host(value)[0])
        elif name == thread:
            id = value
        if id is not None and id in of_thread:
            hosts.add(of_thread[id])
    if len(hosts) > 1:
        raise PeonError("That would join two machines. A thread stays on the host where it began.")
    return hosts


def is_for_every_host(operation: Operation) -> bool:
    """Say whether a call that names no host lists things of all: threads, or rows about them."""
    if get_origin(operation.output) is not list or _topic(operation) in _OF_THIS_PROCESS:
        return False
    item = get_args(operation.output)[0]
    about_threads = item is Thread or "thread_id" in getattr(item, "__annotations__", ())
    return about_threads or operation.name in _RETURN_PATHS


def is_for_host_in_view(operation: Operation) -> bool:
    """Say whether a call that names no host means that of the thread in view."""
    return _topic(operation) in _ABOUT_AGENTS or "prefix" in operation.parameters


def for_host(arguments: Arguments) -> Arguments:
    """Write the arguments' paths as their host knows them."""

    def plain(name: str, value: Any) -> Any:
        if isinstance(value, Setup):
            paths = {"project": split_host(value.project)[1], "cwd": split_host(value.cwd)[1]}
            return value.model_copy(update=paths)
        if name == "paths":
            return [split_host(path)[1] for path in value]
        return split_host(value)[1] if name in _FOLDERS and value else value

    return {name: plain(name, value) for name, value in arguments.items()}


def with_marked_paths(host: str, operation: Operation, result: Any) -> Any:
    """Mark the paths that a result consists of as that host's."""
    if isinstance(result, Path):
        return Path(on_host(host, str(result)))
    if operation.name not in _RETURN_PATHS:
        return result
    return on_host(host, result) if isinstance(result, str) else [on_host(host, p) for p in result]


def _topic(operation: Operation) -> str:
    return operation.name.partition(".")[0]
