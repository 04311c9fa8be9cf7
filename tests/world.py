"""A place to run peon in: a fresh HOME, a project, and a PATH without the developer's agents."""

import asyncio
import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest.mock import patch

SCRIPTED_AGENT = Path(__file__).with_name("scripted_agent.py")
TOOLS = """sh bash git tmux env sleep cat echo printf touch mkdir rm mv cp ls ln chmod head tail
    git-crypt git-lfs
    seq yes sed grep tr wc sort uname dirname basename true false test kill stty setsid"""
POPULAR_GIT_SETTINGS = Path(__file__).with_name("gitconfig")
_PLAIN_OUTPUT = """color.ui=never column.ui=never diff.noPrefix=false diff.mnemonicPrefix=false
    log.showSignature=false status.branch=false status.showUntrackedFiles=normal
    safe.bareRepository=all"""
GIT = ["git", *(word for setting in _PLAIN_OUTPUT.split() for word in ("-c", setting))]
"""The command for a test's own use of git. It prints plainly, whatever the settings in HOME."""
_FOREIGN = ("XDG_", "GIT_", "TMUX", "CLAUDE_", "CODEX_", "PYTHONDONTWRITE", "PEON_THREAD")
_FOREIGN += ("TERM_PROGRAM", "LC_TERMINAL", "VTE_VERSION", "XTERM_VERSION", "ZELLIJ", "STY")


def start_tasks_as_the_app_does():
    """Make tasks eager from Python 3.12 on, as `App.run_async` does and `run_test` does not."""
    asyncio.get_running_loop().set_task_factory(getattr(asyncio, "eager_task_factory", None))


def stop_ignoring_signals():
    """`nohup` and a script's `&` leave these ignored, and peon would inherit that."""
    usual = {signal.SIGINT: signal.default_int_handler, signal.SIGHUP: signal.SIG_DFL}
    for number, handler in usual.items():
        if signal.getsignal(number) == signal.SIG_IGN:
            signal.signal(number, handler)


def link_tools(folder):
    folder.mkdir(exist_ok=True)
    for path in filter(None, map(shutil.which, TOOLS.split())):
        (folder / Path(path).name).symlink_to(path)
    return folder


def git_settings():
    """The user's git files, by their path under HOME. STOCK_GIT=1 leaves out the popular ones."""
    identity = "[user]\nname = Test\nemail = test@example.com\n"
    # After a commit or a fetch, it would write to the repository while the test goes on.
    identity += "[maintenance]\nauto = false\n[receive]\nautoGc = false\n"
    if os.environ.get("STOCK_GIT"):
        return {".gitconfig": identity}
    return {
        ".gitconfig": POPULAR_GIT_SETTINGS.read_text() + identity,
        ".gitignore_global": ".DS_Store\n.idea/\n.vscode/\n*.swp\n*~\n",
    }


@contextlib.contextmanager
def living_in(home, tools):
    """Make `home` this process's HOME, with the agent "scripted" configured."""
    (home / ".config/peon").mkdir(parents=True)
    command = json.dumps([sys.executable, str(SCRIPTED_AGENT)])
    (home / ".config/peon/config.toml").write_text(f"[agents.scripted]\ncommand = {command}\n")
    for name, text in git_settings().items():
        (home / name).write_text(text)
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_FOREIGN)}
    with patch.dict(os.environ, {**kept, "HOME": str(home), "PATH": str(tools)}, clear=True):
        yield home


def make_project(folder):
    """A git repository with one commit."""
    folder.mkdir()
    (folder / "README.md").write_text("A project.\n")
    for step in ("init -q -b main", "add .", "commit -qm First"):
        subprocess.run(["git", *step.split()], cwd=folder, check=True)
    return folder


@contextlib.contextmanager
def scratch_project():
    """All of the above, for scripts that run outside pytest."""
    stop_ignoring_signals()
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        root = Path(scratch).resolve()
        with living_in(root / "home", link_tools(root / "tools")):
            yield make_project(root / "project")
