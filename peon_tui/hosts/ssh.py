"""The command lines that reach a host. All else about ssh is left to the user's own settings."""

import os
import re
import shlex
from collections.abc import Mapping

from peon_tui.config import HostTable
from peon_tui.domain.basics import PeonError

# They win over ~/.ssh/config, so that a host gets no way back into this machine.
_NOTHING_FORWARDED = ("-a", "-k", "-x", "-oClearAllForwardings=yes", "-oRemoteCommand=none")
# The start-up files get no input and print to stderr. Only peon has the link, as 3 and 4.
_SERVE = 'exec "${SHELL:-sh}" -l -i -c "exec peon serve <&3 >&4 3<&- 4>&-" 3<&0 4>&1 </dev/null >&2'
# Others' sessions would end with peon if they shared its connection. It can still share theirs.
_NEVER_SHARED = "-oControlMaster=no"
_KEEP_ALIVE = "-oServerAliveInterval=15"
_IN_LOGIN_SHELL = 'exec "${SHELL:-sh}" -l -i -c "$1"'


def serve_command(host: HostTable, *, may_ask: bool) -> list[str]:
    """Give the command whose standard streams are those of `peon serve` on the host."""
    if not host.ssh:
        return list(host.command)
    # Each streamed chunk comes with its thread's whole state, which compresses very well.
    options = ["-T", "-C", _NEVER_SHARED, _KEEP_ALIVE, *["-oBatchMode=yes"] * (not may_ask)]
    return _ssh(host, options, _SERVE)


def terminal_command(
    host: HostTable, folder: str, script: str, variables: Mapping[str, str]
) -> list[str]:
    """Give the command that runs a script, or else the user's shell, in a folder on the host."""
    program = _IN_LOGIN_SHELL if script else 'exec "${SHELL:-sh}" -l'
    inner = _for_any_shell(["exec", "sh", "-c", script])
    exports = "".join(f"export {shlex.quote(f'{k}={v}')}; " for k, v in variables.items())
    return _ssh(host, ["-t", _NEVER_SHARED], f'{exports}cd "$0" && {program}', folder, inner)


def carrier_command(host: HostTable, control: str) -> list[str]:
    """Give the command that connects, prints a line, and carries ports until its input ends.

    It has no port until `forward_command` adds one through the socket at `control`. No option
    drops the ports in the user's settings and keeps one on the command line.
    """
    sharing = ["-oControlMaster=yes", "-oControlPersist=no", *_control_option(control)]
    return _ssh(host, ["-T", *sharing, _KEEP_ALIVE], "echo; exec cat")


def forward_command(control: str, local: int, remote: int) -> list[str]:
    """Give the command that adds one port to a carrier. It reads no settings, and so no others."""
    port = f"-L127.0.0.1:{local}:localhost:{remote}"
    return ["ssh", "-F", os.devnull, *_control_option(control), "-O", "forward", port, "carrier"]


def _for_any_shell(words: list[str]) -> str:
    """Join words for sh or fish. In fish a backslash escapes even between single quotes."""

    def quote(word: str) -> str:
        parts = re.findall(r"['\\]|[^'\\]+", word) or [""]
        return "".join(f"\\{part}" if part in ("'", "\\") else shlex.quote(part) for part in parts)

    return " ".join(map(quote, words))


def _control_option(path: str) -> list[str]:
    return ["-S", path.replace("%", "%%")]


def _ssh(host: HostTable, options: list[str], script: str, *arguments: str) -> list[str]:
    if not host.ssh:
        raise PeonError(f"That needs ssh, and {host.name} is reached by a command.")
    # The user's shell there reads this line, and may be fish, so it only starts sh.
    line = _for_any_shell(["exec", "sh", "-c", script, *arguments])
    return ["ssh", *_NOTHING_FORWARDED, *options, "--", host.ssh, line]
