"""Makes the commands that a message suggests reach the host that the message is about."""

import re
from collections.abc import Collection

_WITHOUT_HOST = ("completion", "demo", "serve")
# One that names a host already, or is to be run "there", is left as it is.
_SUGGESTION = r"(`|: |&& |see )peon ([a-z][a-z-]*)\b(?!-| --host\b|[^`\n]{0,200}` there)"


def name_host_in(text: str, host: str | None, commands: Collection[str] = ("trust",)) -> str:
    """Add --host to each command in backticks, and to the `commands` that stand without them."""

    def named(found: re.Match[str]) -> str:
        is_command = found[1] == "`" or found[2] in commands
        takes_host = is_command and found[2] not in _WITHOUT_HOST
        return f"{found[0]} --host {host}" if takes_host else found[0]

    return re.sub(_SUGGESTION, named, text) if host else text
