"""Makes text that the user did not write safe to put in a prompt.

Claude Code attaches the file that an `@path` names, even from inside a fence and without asking.
So all that peon quotes goes through here: output, patches, replies, names and notices.
"""

import re

from peon_tui.domain.export import fenced
from peon_tui.domain.safe_text import printable, reveal_hidden_in_code

# No agent takes an `@` inside a word or a path for a mention, and there it must stay exact.
_MENTION = re.compile(r"(?<![A-Za-z0-9/\\])@")
_ESCAPED = "(The backslash before @ above is mine, and not in the original.)"


def outside_text(text: str, language: str = "text") -> str:
    """Fence text so that it can neither end its block, hide words, nor attach a file."""
    return outside_prose(fenced(reveal_hidden_in_code(printable(text)), language))


def outside_prose(text: str) -> str:
    """Keep lines that need no fence from attaching a file, and say so if that changes them."""
    escaped = outside_name(text)
    return escaped if escaped == text else f"{escaped}\n{_ESCAPED}"


def outside_name(name: str) -> str:
    """Keep a name within a sentence, such as a file's or a branch's, from attaching a file."""
    return _MENTION.sub(r"\\@", name)
