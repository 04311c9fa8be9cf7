"""Failures and refusals, each with a message that can be shown as it is."""

from collections.abc import Iterator
from contextlib import contextmanager

from peon_tui.domain.basics import PeonError


class FolderError(PeonError):
    """Something could not be done to a folder. The message says why."""


class NotARepository(FolderError):
    """The folder is outside git."""


@contextmanager
def file_errors() -> Iterator[None]:
    """Turn a full disk or a refused permission into a message."""
    try:
        yield
    except OSError as error:
        where = f": {error.filename}" if error.filename else ""
        raise FolderError(f"{error.strerror or error}{where}") from error
