"""Finds the package registries that the user's own package managers use, so mirrors work too."""

import os
import re
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

PATIENCE_SECONDS = 10

# pip has no command that names the host of the files. Python comes with a copy of it.
_ASK_PIP = """
import glob, sys, sysconfig
sys.path += glob.glob(sysconfig.get_path("stdlib") + "/ensurepip/_bundled/pip-*.whl")
sys.path += glob.glob(f"{sysconfig.get_config_var('WHEEL_PKG_DIR') or '/dev/null'}/pip-*.whl")
from pip._internal.models.index import PyPI
print(PyPI.url, "https://" + PyPI.file_storage_domain)
"""
_QUESTIONS = (
    (sys.executable, "-I", "-c", _ASK_PIP),
    ("npm", "config", "get", "registry"),
    ("go", "env", "GOPROXY"),
    ("gem", "sources"),
)
_HOST = re.compile(r"https://(?:[^/@\s]*@)?((?:[a-z0-9-]+\.)+[a-z][a-z0-9-]*)(?![\w:.@-])")


def registry_hosts(*distrusted: Path) -> list[str]:
    """List the hosts. No program is run from the `distrusted` folders, where an agent writes."""
    folders = (Path(folder) for folder in os.get_exec_path() if os.path.isabs(folder))
    trusted = (f for f in folders if not any(map(f.resolve().is_relative_to, distrusted)))
    return _hosts(os.pathsep.join(map(str, trusted)) or os.devnull)


@cache
def _hosts(path: str) -> list[str]:
    with ThreadPoolExecutor() as pool:
        return sorted(set(_HOST.findall("\n".join(pool.map(partial(_ask, path), _QUESTIONS)))))


def _ask(path: str, question: Sequence[str]) -> str:
    """Ask outside any project, whose own settings could name another host."""
    with suppress(OSError, subprocess.SubprocessError):
        return subprocess.check_output(
            question,
            cwd="/",
            env={**os.environ, "PATH": path},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            timeout=PATIENCE_SECONDS,
        ).decode(errors="replace")
    return ""
