"""Sets up `account_agent.py` as the agent "acme"."""

import json
import sys
from pathlib import Path

from peon_tui.config import load_config

AGENT = Path(__file__).with_name("account_agent.py")


class Account:
    def __init__(self, config, **facts):
        self._file = config.paths.config_file.with_name("acme.json")
        self.write(**facts)
        command = json.dumps([sys.executable, "-S", str(AGENT), str(self._file)])
        config.paths.config_file.write_text(f"[agents.acme]\ncommand = {command}\n")
        self.config = load_config(config.paths)

    def write(self, **facts):
        self._file.write_text(json.dumps(facts))

    @property
    def requests(self):
        """The method of every request that it has had, in any process."""
        log = self._file.with_suffix(".log")
        return log.read_text().split() if log.exists() else []


def methods(*ids):
    return [{"id": each, "name": each.title()} for each in ids]
