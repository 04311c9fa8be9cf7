"""What the input parser makes of some reads, in a form that a test can compare."""

from textual.events import Key, Paste

from peon_tui.ui.terminal.parser import InputParser

PAUSE = None


def read(*reads, parser=None, **options):
    """A key is its name, a paste is `(text,)`, and anything else is the name of its class."""
    parser = parser or InputParser(**options)
    seen = []
    for text in (*reads, PAUSE):
        for message in parser.pause() if text is PAUSE else parser.feed(text):
            if isinstance(message, Paste):
                seen.append((message.text,))
            else:
                seen.append(message.key if isinstance(message, Key) else type(message).__name__)
    return seen
