"""Keeps the code that a lasting process has yet to import, so that an upgrade cannot break it.

A module that was first imported after peon's files had changed would be missing, or be of
another version. Importing them all would cost memory, so their bytecode goes into a file that
has no name, and that only this process can reach.
"""

import asyncio
import contextlib
import importlib
import logging
import marshal
import os
import sys
import tempfile
from collections.abc import Iterator
from importlib.machinery import ModuleSpec, SourceFileLoader
from importlib.util import find_spec, spec_from_file_location
from pathlib import Path
from types import CodeType
from typing import Any, cast

from peon_tui.processes.watchdog import load_sweeper

log = logging.getLogger(__name__)

_NOT_FOR_A_WINDOW = ("peon_tui.__main__", "peon_tui.cli", "peon_tui.demo")
_LIBRARIES = (
    "configparser",
    "difflib",
    "filecmp",
    "hashlib",
    "pydantic._internal._serializers",
    "pydantic.dataclasses",
    "pydantic.type_adapter",
    "tree_sitter",
    "tree_sitter_bash",
    "uuid",
)
"""What peon's modules import or cause to be imported, beyond what the engine does."""
_SCREEN_LIBRARIES = ("markdown_it", "pygments.lexers", "pygments.token", "textual.widgets._input")


class _KeptModules:
    """A finder of modules, which serves each as it was when this was made."""

    def __init__(self, files: dict[str, str], folder: Path) -> None:
        self._places: dict[str, tuple[str, int, int]] = {}
        with tempfile.TemporaryFile(dir=folder) as kept:
            for name, file in files.items():
                code = marshal.dumps(SourceFileLoader(name, file).get_code(name))
                self._places[name] = file, kept.tell(), kept.write(code)
            self._descriptor = os.dup(kept.fileno())

    def find_spec(self, name: str, path: object, target: object = None) -> ModuleSpec | None:
        if name not in self._places:
            return None
        file, offset, size = self._places[name]
        loader = _KeptLoader(name, file, self._descriptor, offset, size)
        # typeshed still asks for `load_module`, which Python 3.15 has dropped.
        return spec_from_file_location(name, file, loader=cast(Any, loader))


class _KeptLoader(SourceFileLoader):
    def __init__(self, name: str, file: str, descriptor: int, offset: int, size: int) -> None:
        super().__init__(name, file)
        self._place = descriptor, size, offset

    def get_code(self, fullname: str) -> CodeType:
        code: CodeType = marshal.loads(os.pread(*self._place))
        return code


async def keep_code(folder: Path, *, screen: bool = True) -> None:
    """Keep in `folder` all that a window can come to need, or all of that but its screen."""

    def keep() -> None:
        for name in _LIBRARIES + _SCREEN_LIBRARIES * screen:
            with contextlib.suppress(ImportError):  # another version may lack a private module
                importlib.import_module(name)
        modules = [*own_modules(screen), *(_grapheme_modules() if screen else ())]
        files = {name: file for name, file in modules if name not in sys.modules}
        try:
            sys.meta_path.insert(0, _KeptModules(files, folder))
        except OSError:
            log.exception("peon's code could not be kept")

    load_sweeper()
    await asyncio.to_thread(keep)


def own_modules(screen: bool = True) -> Iterator[tuple[str, str]]:
    """Give the name and the file of each of peon's modules that is to be kept."""
    unwanted = _NOT_FOR_A_WINDOW + ("peon_tui.ui",) * (not screen)
    return _modules_in("peon_tui", unwanted)


def _grapheme_modules() -> Iterator[tuple[str, str]]:
    """Give those of wcwidth, which would take 2 MB to import, less its tables of each terminal."""
    return _modules_in("wcwidth", ("wcwidth.table_grapheme_overrides._known_",))


def _modules_in(package: str, unwanted: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    spec = find_spec(package)
    for top in (spec and spec.submodule_search_locations) or ():
        for folder, subfolders, files in os.walk(top):
            subfolders[:] = set(subfolders) - {"__pycache__"}
            inner = package + folder.removeprefix(top).replace(os.sep, ".")
            for stem, suffix in map(os.path.splitext, files):
                name = f"{inner}.{stem}".removesuffix(".__init__")
                if suffix == ".py" and stem.isidentifier() and not name.startswith(unwanted):
                    yield name, os.path.join(folder, stem + suffix)
