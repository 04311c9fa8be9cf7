"""Settings of the interpreter and of Textual that must be made before the heavy imports."""

import atexit
import contextlib
import gc
import importlib.util
import os
import sys
from collections.abc import Iterator, Mapping

_USUAL_THRESHOLDS = gc.get_threshold()
_OBJECTS_BETWEEN_COLLECTIONS = 100_000
_TEXTUAL_SETTINGS = {
    # How long a bare Esc waits for the rest of a sequence, in milliseconds.
    "ESCDELAY": "35",
    # A key waits up to two of these frames for its echo. The engine paces output far more slowly.
    "TEXTUAL_FPS": "500",
}
_M_ARENA_MAX = -8
_OPTIONAL_MODULES = ("bz2", "compression.zstd", "linkify_it", "lzma", "ssl")
_UNUSED_IMPORTS = {
    "_colorize",
    "difflib",
    "importlib.metadata",
    "mimetypes",
    "platformdirs",
    "rich.panel",
    "rich.table",
    "rich.tree",
    "secrets",
    "textual.canvas",
    "textual.css._help_renderables",
    "textual.css._help_text",
    "textual.widgets._directory_tree",
    "textual.widgets._placeholder",
    "textual.widgets._select",
}
"""What libraries import for features that the app leaves unused. Python 3.15 can put that off."""


def leave_out_optional_modules() -> None:
    """Refuse modules that libraries load if they can, and that peon has no use for.

    OpenSSL alone takes 5 MB. peon opens no connection, and unpacks no archive.
    """
    # Some distributions build Python without hashes of its own.
    for name in _OPTIONAL_MODULES + ("_hashlib",) * bool(importlib.util.find_spec("_md5")):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def defer_garbage_collection() -> None:
    """Collect seldom while code loads, which makes no garbage, and not at all at exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def prepare_for_app() -> None:
    """Set the interpreter up for a responsive screen, and import Textual with its settings."""
    # The database's thread gives up the GIL at each statement, and by default waits 5 ms for it.
    sys.setswitchinterval(0.001)
    _share_heaps()
    gc.disable()  # until `finish_startup`, since one collection would take 20 ms
    if sys.version_info >= (3, 15):
        sys.set_lazy_imports_filter(_is_unused)
        sys.set_lazy_imports("all")
    # Textual reads them once, on import. The agents must not inherit them.
    with _defaults_in_environment(_TEXTUAL_SETTINGS):
        importlib.import_module("textual")


def finish_startup() -> None:
    """Exempt what has been loaded from collection, and make collections frequent and short."""
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)
    gc.enable()


def _share_heaps() -> None:
    """Keep glibc from giving each new thread a heap, which wastes memory under the GIL."""
    if "CS_GNU_LIBC_VERSION" in os.confstr_names:
        with contextlib.suppress(ImportError, AttributeError):
            importlib.import_module("ctypes").CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _is_unused(importer: str | None, imported: str, names: object) -> bool:
    return imported in _UNUSED_IMPORTS and not (importer or "").startswith("peon_tui")


@contextlib.contextmanager
def _defaults_in_environment(defaults: Mapping[str, str]) -> Iterator[None]:
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    yield
    for name in added:
        del os.environ[name]
