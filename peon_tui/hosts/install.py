"""The command that puts this very peon on a host, from wherever this one was installed."""

import json
import shlex
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

from peon_tui import __version__
from peon_tui.config import HostTable

_PACKAGE = "peon-tui"
_INSTALL = "uv tool install --force"


def install_command(host: HostTable) -> str:
    """Give a shell command to run on this machine."""
    source = _source()
    if not source.startswith("file:"):
        return _there(host, f"{_INSTALL} {shlex.quote(source)}")
    path = Path(unquote(urlparse(source).path))
    if path.is_dir():
        pack, target = ["git", "-C", str(path), "archive", "HEAD"], "."
    else:
        pack, target = ["tar", "-C", str(path.parent), "-c", path.name], f"./{path.name}"
    script = f"cd $(mktemp -d) && tar x && {_INSTALL} {shlex.quote(target)}"
    return f"{shlex.join(pack)} | {_there(host, script)}"


def _source() -> str:
    try:
        origin = json.loads(metadata.distribution(_PACKAGE).read_text("direct_url.json") or "{}")
    except metadata.PackageNotFoundError:
        return Path(__file__).parents[2].as_uri()
    if vcs := origin.get("vcs_info"):
        return f"{vcs['vcs']}+{origin['url']}@{vcs['commit_id']}"
    return str(origin.get("url", f"{_PACKAGE}=={__version__}"))


def _there(host: HostTable, script: str) -> str:
    if host.ssh:
        # uv's own installer puts it there, which a shell without a login does not know.
        return shlex.join(["ssh", host.ssh, f"PATH=$HOME/.local/bin:$PATH; {script}"])
    return shlex.join([*host.command[:-2], "sh", "-c", script])
