"""`peon doctor`: what peon finds here, and how to mend it. Agents are started, never prompted."""

import asyncio
import locale
import os
import re
import shutil
import sys
import tempfile
import textwrap
from argparse import Namespace
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from peon_tui import __version__
from peon_tui.cli.commands.doctor_keys import undelivered_keys
from peon_tui.cli.common import print_out
from peon_tui.cli.exits import ExitCode
from peon_tui.config import Config, ConfigError
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.provider_events import ThreadReport
from peon_tui.git.programs import run_program
from peon_tui.git.self_test import try_checkpoints
from peon_tui.providers.adapter import SessionConfig
from peon_tui.providers.presets import Agent, choose_agent, known_agents
from peon_tui.store.store import Store
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.text.formatting import short_path
from peon_tui.wiring import build_adapter

TIMEOUT_SECONDS = 60
OLDEST_GIT = (2, 38)
SMALLEST_SCREEN = os.terminal_size((80, 24))

_MARKS = {"well": "✓", "absent": "·", "doubtful": "!", "broken": "✗"}
_LOGINS = {True: "logged in", False: "not logged in", None: "login unknown until the first prompt"}


@dataclass(frozen=True)
class Finding:
    state: Literal["well", "absent", "doubtful", "broken"]
    subject: str
    text: str


def run(args: Namespace, config: Config) -> int:
    return asyncio.run(_report(config))


async def _report(config: Config) -> int:
    agents = known_agents(config).values()
    wanted = [agent for agent in agents if agent.path or agent.name in config.agents]
    checks = [_store(config), _git(), *(_agent(config, agent) for agent in wanted)]
    running = [asyncio.create_task(check) for check in checks]
    print_out(f"peon {__version__}\n")
    shown = [_show(finding) for finding in (_settings(config), *_terminal(), *await _tmux())]
    shown += [_show(Finding("doubtful", "keys", text)) for text in undelivered_keys(config)]
    shown += [_show(await check) for check in running]
    if absent := [agent.name for agent in agents if agent not in wanted]:
        _show(Finding("absent", "not found", ", ".join(absent)))
    return ExitCode.FAILED if any(f.state == "broken" for f in shown) else ExitCode.OK


def _show(finding: Finding) -> Finding:
    head = f"{_MARKS[finding.state]} {finding.subject:10} "
    lines = finding.text.split("\n")
    if sys.stdout.isatty():
        width = max(shutil.get_terminal_size().columns - len(head), 1)
        wrapper = textwrap.TextWrapper(width, break_long_words=False, break_on_hyphens=False)
        lines = [part for line in lines for part in wrapper.wrap(line)]
    print_out(head + ("\n" + " " * len(head)).join(lines))
    return finding


def _settings(config: Config) -> Finding:
    file = config.paths.config_file
    try:
        Keymap.of(config)
        default = choose_agent(config).name
    except ConfigError as error:
        return Finding("broken", "settings", str(error))
    where = short_path(str(file)) + ("" if file.exists() else " (none, and none is needed)")
    return Finding("well", "settings", f"{where}\nThe default agent is {default}.")


async def _store(config: Config) -> Finding:
    try:
        async with Store.open(config.paths.data) as store:
            size = await store.verified_size()
    except PeonError as error:
        return Finding("broken", "store", str(error))
    return Finding("well", "store", f"{short_path(str(config.paths.data))} · {size / 1e6:.1f} MB")


async def _git() -> Finding:
    needed = f"Install git {OLDEST_GIT[0]}.{OLDEST_GIT[1]} or later."
    if not (version := re.search(r"(\d+)\.(\d+)\S*", await _output("git", "--version"))):
        return Finding("doubtful", "git", f"Not found: no diffs, undo or worktrees. {needed}")
    text = f"{version[0]} · {shutil.which('git')}"
    if (int(version[1]), int(version[2])) < OLDEST_GIT:
        return Finding("doubtful", "git", f"{text}\nIt is too old to merge a worktree. {needed}")
    try:
        await try_checkpoints()
    except PeonError as error:
        return Finding("broken", "git", f"{text}\nDiffs and undo do not work with it. {error}")
    return Finding("well", "git", f"{text}\nA trial checkpoint was taken and undone.")


def _terminal() -> Iterator[Finding]:
    name = os.environ.get("TERM") or "dumb"
    if name == "dumb" or not os.isatty(0):
        yield Finding("doubtful", "terminal", "None here. The app needs one; `peon run` does not.")
        return
    # The report itself may be going to a pipe. A terminal that was never given a size says 0x0.
    size = os.get_terminal_size(0) if all(os.get_terminal_size(0)) else SMALLEST_SCREEN
    colours = "256 colours" if "256" in name else "16 colours"
    if os.environ.get("NO_COLOR"):
        colours = "no colour (NO_COLOR)"
    elif os.environ.get("COLORTERM") in ("truecolor", "24bit"):
        colours = "true colour"
    yield Finding("well", "terminal", f"{name} · {size.columns}x{size.lines} · {colours}")
    if size.columns < SMALLEST_SCREEN.columns or size.lines < SMALLEST_SCREEN.lines:
        yield Finding("doubtful", "terminal", "Enlarge it to {}x{}.".format(*SMALLEST_SCREEN))
    if (encoding := locale.getencoding()).upper() != "UTF-8":
        yield Finding("doubtful", "terminal", f"The locale uses {encoding}. Set LANG=C.UTF-8.")


async def _tmux() -> list[Finding]:
    if "TMUX" not in os.environ:
        return []
    lines = (await _output("tmux", "show-options", "-s")).splitlines()
    options = {name: value for name, _, value in (line.partition(" ") for line in lines)}
    advice = []
    if options.get("extended-keys") == "off":
        advice.append("For Shift+Enter, add `set -s extended-keys on` to tmux.conf.")
    if int(options.get("escape-time", 0)) > 50:
        advice.append("For a quick Esc, add `set -s escape-time 10` to tmux.conf.")
    return [Finding("doubtful", "tmux", "\n".join(advice))] if advice else []


async def _output(*command: str) -> str:
    try:
        return (await run_program(command, Path("/"), os.environ)).stdout.decode(errors="replace")
    except PeonError:
        return ""


class _ProfileListener:
    """An `AdapterListener` that keeps the agent's last word on itself."""

    profile: AgentProfile | None = None

    def reported(self, thread_id: str, report: ThreadReport) -> None:
        pass

    def described(self, config: SessionConfig, profile: AgentProfile) -> None:
        self.profile = profile


async def _agent(config: Config, agent: Agent) -> Finding:
    adapter = build_adapter(config, agent.name, witness := _ProfileListener())
    trouble = ""
    # An agent runs a project's hooks as it starts, and this folder has none.
    with tempfile.TemporaryDirectory(prefix="peon-doctor-") as folder:
        session = SessionConfig(new_id(), agent.name, os.path.realpath(folder))
        try:
            await asyncio.wait_for(adapter.warm_up(session), TIMEOUT_SECONDS)
        except PeonError as error:
            trouble = str(error)
        except TimeoutError:
            trouble = (
                f"It did not answer in {TIMEOUT_SECONDS:g} s. "
                f"Run `{agent.command[0]}` by itself, to see what it is waiting for."
            )
        finally:
            await adapter.close(session.thread_id)
    profile = witness.profile
    if profile and profile.logged_in is False:
        trouble = trouble or profile.login_hint
    lines = _described(agent, profile, working=not trouble)
    text = "\n".join(filter(None, [*lines, trouble]))
    return Finding("broken" if trouble else "well", agent.name, text)


def _described(agent: Agent, profile: AgentProfile | None, *, working: bool) -> Iterator[str]:
    path = short_path(agent.path or "")
    if profile is None:
        yield path
        return
    yield " · ".join(filter(None, [profile.version, path, _LOGINS[profile.logged_in]]))
    if working:
        features = [name.replace("_", " ") for name, has in profile.capabilities if has is True]
        yield f"modes: {', '.join(profile.capabilities.modes)}"
        yield f"has: {', '.join(features)}"
