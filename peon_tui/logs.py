"""peon's own log: private, rotated, and free of what the user and the agents wrote."""

import contextlib
import logging
import traceback
from collections.abc import Iterator
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

FILE_BYTES = 1_000_000


class _RedactingFormatter(logging.Formatter):
    def formatException(self, ei: Any) -> str:
        """An exception's message may quote a prompt, so only its type and place are kept."""
        kind, _, trace = ei
        return "".join([*traceback.format_tb(trace), kind.__name__])


@contextlib.contextmanager
def logging_to(folder: Path) -> Iterator[None]:
    folder.mkdir(mode=0o700, exist_ok=True)
    handler = RotatingFileHandler(
        folder / "peon.log", maxBytes=FILE_BYTES, backupCount=2, encoding="utf-8", delay=True
    )
    handler.setFormatter(
        _RedactingFormatter("%(asctime)s %(process)d %(levelname)s %(name)s %(message)s")
    )
    # A log that cannot be written must not print over the screen.
    logging.raiseExceptions = False
    logger = logging.getLogger("peon_tui")
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
        with contextlib.suppress(OSError):  # a full disk must not hide the error that names it
            handler.close()
