"""Tells the user of a failure behind a key or a click, for which Textual would close the app."""

import contextlib
import logging
from collections.abc import Iterator

from textual.dom import DOMNode
from textual.notifications import SeverityLevel

from peon_tui.config import ConfigError
from peon_tui.domain.basics import AlreadyFinished, PeonError
from peon_tui.domain.safe_text import printable

log = logging.getLogger(__name__)


@contextlib.contextmanager
def report_errors(node: DOMNode, severity: SeverityLevel = "error") -> Iterator[None]:
    """Show a refusal as a toast of that severity. Any other error is also logged."""
    try:
        yield
    except AlreadyFinished as news:
        node.app.notify(printable(str(news)), markup=False)
    except (PeonError, ConfigError) as refusal:
        node.app.notify(printable(str(refusal)), severity=severity, markup=False)
    except Exception as fault:
        log.exception("An action failed")
        message = f"That failed, through a fault in peon ({type(fault).__name__}). See peon.log."
        node.app.notify(message, severity="error", markup=False)
