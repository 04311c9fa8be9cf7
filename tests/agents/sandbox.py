"""A place to run the real agents: a fresh HOME, a git project, a clean PATH and a dummy key.

Nothing of the caller's environment gets in, so no login, key or other agent can be found.
To try peon in one by hand:

    tests/agents/offline .venv/bin/python -m tests.agents.sandbox /tmp/trial -- peon
"""

import argparse
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil

from tests.agents.stub import StubModel
from tests.world import GIT, git_settings

FOLDER = os.environ.get("AGENTS_FOLDER", ".agents")
INSTALLED = Path(__file__).parents[2] / FOLDER / "node_modules/.bin"
KEY = "sk-ant-dummy"
EXIT_SECONDS = 20
TRIAL_PORT = 8642  # fixed, so that the settings in a reused sandbox stay right

# Each agent's name on PATH, and the arguments that start its protocol.
AGENTS = {
    "claude": [],
    "codex": ["app-server"],
    "opencode": ["acp"],
    "gemini": ["--acp"],
}

TOOLS = """
    awk basename bash cat chmod clear cp cut date diff dirname echo env false find git grep head id
    kill less ln ls make mkdir mktemp mv node pgrep printf ps pwd readlink rm sed seq sh sleep sort
    stty tail tee test tmux touch tr true uname vi wc which xargs
"""


def obstacle():
    """Why the agents must not or cannot run here, if there is a reason."""
    if any(link.isup for name, link in psutil.net_if_stats().items() if name != "lo"):
        return "The network is reachable. Run this through tests/agents/offline."
    if not all((INSTALLED / agent).exists() for agent in AGENTS):
        return "The agents are not installed. Run `make agents`."
    return None


class Sandbox:
    """Lays itself out under `root`, keeping whatever is there already."""

    def __init__(self, root, model_url):
        self.root = root.resolve()
        self.home = self.root / "home"
        self.project = self.root / "project"
        self.bin = self.root / "bin"
        self.env = {
            "HOME": str(self.home),
            "PATH": str(self.bin),
            "TMPDIR": str(self.root / "tmp"),
            "SHELL": str(self.bin / "bash"),
            "LANG": "C.UTF-8",
        }
        self.settings = git_settings()
        for setup in (_claude, _codex, _opencode, _gemini):
            env, settings = setup(model_url)
            self.env |= env
            self.settings |= settings
        for folder in (self.home, self.bin, self.root / "tmp"):
            folder.mkdir(parents=True, exist_ok=True)
        self._link_programs()
        self._write_settings()
        self._start_project()

    def command(self, agent):
        """The agent's command line. Claude Code's protocol flags are left to the caller."""
        return [str(self.bin / agent), *AGENTS[agent]]

    def git(self, *arguments):
        return subprocess.check_output(
            [*GIT, *arguments], cwd=self.project, env=self.env, text=True
        )

    def commit(self, name, text):
        (self.project / name).write_text(text)
        self.git("add", name)
        self.git("commit", "--quiet", f"--message=Add {name}")

    def configure(self, name, text):
        """Write one of the user's own settings files, by its path under HOME."""
        self.settings[name] = text
        (self.home / name).parent.mkdir(parents=True, exist_ok=True)
        (self.home / name).write_text(text)

    def install_srt(self):
        """Put what `sandbox` mode needs on PATH."""
        (self.bin / "srt").symlink_to(INSTALLED / "srt")
        for name in ("bwrap", "socat", "rg"):
            (self.bin / name).symlink_to(shutil.which(name, path=os.defpath))

    def processes(self):
        """Every live process that works in the sandbox, whoever its parent is by now."""
        return [
            process
            for process in psutil.process_iter(["cwd", "cmdline", "ppid"])
            if process.info["cwd"] and Path(process.info["cwd"]).is_relative_to(self.root)
        ]

    def is_running(self, command):
        return any(process.info["cmdline"] == command.split() for process in self.processes())

    def survivors(self):
        """The command lines of the processes that are still there after a fair wait."""
        deadline = time.monotonic() + EXIT_SECONDS
        while (processes := self.processes()) and time.monotonic() < deadline:
            time.sleep(0.05)
        return [process.info["cmdline"] for process in processes]

    def _link_programs(self):
        programs = {tool: shutil.which(tool) for tool in TOOLS.split()}
        programs |= {agent: INSTALLED / agent for agent in AGENTS}
        programs |= {"python3": sys.executable, "peon": Path(sys.executable).with_name("peon")}
        for name, target in programs.items():
            if target and not (self.bin / name).is_symlink():
                (self.bin / name).symlink_to(target)

    def _write_settings(self):
        for name, text in self.settings.items():
            if not (self.home / name).exists():
                self.configure(name, text)

    def _start_project(self):
        if self.project.exists():
            return
        self.project.mkdir()
        self.git("init", "--quiet", "--initial-branch=main")
        self.commit("notes.txt", "one\ntwo\nthree\n")


def _claude(url):
    env = {
        "ANTHROPIC_BASE_URL": url,
        "ANTHROPIC_API_KEY": KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "CLAUDE_CODE_MAX_RETRIES": "2",
    }
    return env, {".claude/settings.json": "{}\n"}


def _codex(url):
    config = f"""\
model = "gpt-5.5"
model_provider = "stub"
chatgpt_base_url = "{url}/chatgpt/"
check_for_update_on_startup = false
analytics.enabled = false
features.apps = false
features.plugins = false

[model_providers.stub]
name = "Stub"
base_url = "{url}/v1"
env_key = "STUB_KEY"
request_max_retries = 0
stream_max_retries = 1
"""
    return {"STUB_KEY": KEY}, {".codex/config.toml": config}


def _opencode(url):
    model = {
        "tool_call": True,
        "modalities": {"input": ["text", "image"], "output": ["text"]},
        "limit": {"context": 100_000, "output": 4_000},
        "cost": {"input": 1, "output": 5},
    }
    config = {
        "$schema": "https://opencode.ai/config.json",  # OpenCode writes this in when it is absent
        "model": "stub/large",
        "small_model": "stub/small",
        "enabled_providers": ["stub"],
        "share": "disabled",
        "provider": {
            "stub": {
                "npm": "@ai-sdk/openai-compatible",
                "options": {"baseURL": f"{url}/v1", "apiKey": KEY},
                "models": {"large": model, "small": model},
            }
        },
    }
    features = ["AUTOUPDATE", "DEFAULT_PLUGINS", "LSP_DOWNLOAD", "MODELS_FETCH"]
    env = {f"OPENCODE_DISABLE_{feature}": "1" for feature in features}
    env["npm_config_offline"] = "true"  # it tries to install its plugin package at launch
    return env, {".config/opencode/opencode.json": json.dumps(config, indent=2)}


def _gemini(url):
    settings = {
        "model": {"name": "gemini-2.5-flash"},
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "general": {
            "enableAutoUpdate": False,
            "enableAutoUpdateNotification": False,
            "maxAttempts": 2,
        },
        "privacy": {"usageStatisticsEnabled": False},
    }
    env = {"GEMINI_API_KEY": KEY, "GOOGLE_GEMINI_BASE_URL": url}
    return env, {".gemini/settings.json": json.dumps(settings, indent=2)}


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=Path, help="holds home/, project/ and requests.jsonl")
    parser.add_argument(
        "command", nargs="+", help="runs in project/, for as long as the model does"
    )
    options = parser.parse_args()
    if reason := obstacle():
        parser.error(reason)
    with StubModel(TRIAL_PORT, log=options.folder / "requests.jsonl") as model:
        sandbox = Sandbox(options.folder, model.url)
        terminal = {name: os.environ[name] for name in ("TERM", "COLORTERM") if name in os.environ}
        signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the command
        return subprocess.call(options.command, cwd=sandbox.project, env=sandbox.env | terminal)


if __name__ == "__main__":
    sys.exit(main())
