"""`peon doctor`: what peon finds here, and how to mend it. Agents are started, never prompted."""

import asyncio
import locale
import os
import shutil
import subprocess
import sys
import textwrap
from argparse import Namespace
from collections.abc import Iterator

from peon_tui import __version__, wiring
from peon_tui.api.doctor import Finding
from peon_tui.cli.commands.doctor_keys import undelivered_keys
from peon_tui.cli.common import print_out
from peon_tui.cli.exits import ExitCode
from peon_tui.config import Config, ConfigError
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.text.formatting import short_path

SMALLEST_SCREEN = os.terminal_size((80, 24))

_MARKS = {"well": "✓", "absent": "·", "doubtful": "!", "broken": "✗"}


def run(args: Namespace, config: Config) -> int:
    return asyncio.run(_report_host(config, args.host) if args.host else _report(config))


async def _report_host(config: Config, name: str) -> int:
    from peon_tui.wiring.hosts import findings_of_host

    findings = findings_of_host(config, name)
    print_out(f"peon {__version__}, and the host {name}\n")
    broken = {_show(finding).state == "broken" async for finding in findings}
    return ExitCode.FAILED if any(broken) else ExitCode.OK


async def _report(config: Config) -> int:
    print_out(f"peon {__version__}\n")
    shown = [_show(finding) for finding in (_settings(config), *_terminal(), *_tmux())]
    shown += [_show(Finding("doubtful", "keys", text)) for text in undelivered_keys(config)]
    shown += [_show(finding) async for finding in wiring.doctor_for(config).examine()]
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
        default = wiring.agent_name(config)
    except ConfigError as error:
        return Finding("broken", "settings", str(error))
    where = short_path(str(file)) + ("" if file.exists() else " (none, and none is needed)")
    return Finding("well", "settings", f"{where}\nThe default agent is {default}.")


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


def _tmux() -> list[Finding]:
    if "TMUX" not in os.environ:
        return []
    lines = subprocess.getoutput("tmux show-options -s", errors="replace").splitlines()
    options = {name: value for name, _, value in (line.partition(" ") for line in lines)}
    advice = []
    if options.get("extended-keys") == "off":
        advice.append("For Shift+Enter, add `set -s extended-keys on` to tmux.conf.")
    if int(options.get("escape-time", 0)) > 50:
        advice.append("For a quick Esc, add `set -s escape-time 10` to tmux.conf.")
    return [Finding("doubtful", "tmux", "\n".join(advice))] if advice else []
