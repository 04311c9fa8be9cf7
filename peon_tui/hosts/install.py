"""The command that puts this very peon on a host, from wherever this one was installed."""

import json
import shlex
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlparse

from peon_tui import __version__
from peon_tui.config import HostTable

_PACKAGE = "peon-tui"
# uv's own installer puts it there, which a shell without a login does not know.
_INSTALL = 'env PATH="$HOME/.local/bin:$PATH" uv tool install --force'


def install_command(host: HostTable) -> str:
    """Give a shell command to run on this machine."""
    source = _source()
    if not source.startswith("file:"):
        return _there(host, f"{_INSTALL} {shlex.quote(source)}")
    path = Path(unquote(urlparse(source).path))
    if path.is_dir():
        pack, target = ["git", "-C", str(path), "archive", "HEAD"], "."
    else:
        pack, target = ["tar", "-C", str(path.parent), "-cf", "-", path.name], f"./{path.name}"
    script = f'cd "$(mktemp -d)" && tar xf - && {_INSTALL} {shlex.quote(target)}'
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
        return shlex.join(["ssh", host.ssh, script])
    way, ending = host.command[:-2], host.command[-2:]
    if len(ending) < 2 or ending[1] != "serve" or not ending[0].endswith("peon"):
        way = ("COMMAND-THAT-REACHES-IT",)
    # ssh joins its words for a shell, where other programs run them as they are.
    shell = () if way and Path(way[0]).name == "ssh" else ("sh", "-c")
    return shlex.join([*way, *shell, script])
