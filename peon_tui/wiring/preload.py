"""Loads the rest of a lasting process's code once it is up, so that an upgrade cannot break it.

A module that was first imported after peon's files had changed would be missing, or be of
another version.
"""

import asyncio
import importlib
import pkgutil
from collections.abc import Iterator

import peon_tui
from peon_tui.processes.watchdog import load_sweeper

_NOT_FOR_A_WINDOW = ("__main__", "cli", "demo", "hosts")
_LOADED_WITH_HOSTS = "peon_tui.wiring.hosts"
_ALSO = ("peon_tui.cli.common", "difflib")
_FOR_THE_SCREEN = ("markdown_it", "pygments.lexers")


async def preload(*, screen: bool = True) -> None:
    """Import all that a window can come to need, or all of that but its screen."""
    await asyncio.to_thread(lambda: [*map(importlib.import_module, window_modules(screen))])
    load_sweeper()


def window_modules(screen: bool = True) -> Iterator[str]:
    """Name the modules to import."""
    yield from _ALSO + _FOR_THE_SCREEN * screen
    for top in pkgutil.iter_modules(peon_tui.__path__):
        if top.name not in _NOT_FOR_A_WINDOW and (screen or top.name != "ui"):
            yield (name := f"peon_tui.{top.name}")
            if top.ispkg:
                inside = pkgutil.walk_packages(importlib.import_module(name).__path__, f"{name}.")
                yield from (each.name for each in inside if each.name != _LOADED_WITH_HOSTS)
