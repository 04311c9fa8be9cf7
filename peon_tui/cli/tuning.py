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


def leave_out_openssl() -> None:
    """Keep OpenSSL from loading, which saves 5 MB. peon opens no connection."""
    # Some distributions build Python without hashes of its own.
    for name in ("ssl", "_hashlib") if importlib.util.find_spec("_md5") else ("ssl",):
        sys.modules.setdefault(name, None)  # type: ignore[arg-type]


def defer_garbage_collection() -> None:
    """Collect seldom while code loads, which makes no garbage, and not at all at exit."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    atexit.register(gc.freeze)


def prepare_for_app() -> None:
    """Set the interpreter up for a responsive screen, and import Textual with its settings."""
    # The database's thread gives up the GIL at each statement, and by default waits 5 ms for it.
    sys.setswitchinterval(0.001)
    # Textual reads them once, on import. The agents must not inherit them.
    with _defaults_in_environment(_TEXTUAL_SETTINGS):
        importlib.import_module("textual")


def finish_startup() -> None:
    """Exempt what has been loaded from collection, and make collections frequent and short."""
    gc.freeze()
    gc.set_threshold(*_USUAL_THRESHOLDS)


@contextlib.contextmanager
def _defaults_in_environment(defaults: Mapping[str, str]) -> Iterator[None]:
    added = {name: value for name, value in defaults.items() if name not in os.environ}
    os.environ.update(added)
    yield
    for name in added:
        del os.environ[name]
