"""May agents start in this folder? Asked at the first Enter, and when `.peon.toml` changes."""

from collections.abc import Mapping
from dataclasses import asdict

from peon_tui.config import ProjectConfig
from peon_tui.domain.plain import revealed
from peon_tui.domain.requests import Answer
from peon_tui.ui.composer.pager import Block, lines
from peon_tui.ui.requests.form import Form
from peon_tui.ui.wording import short_path


class TrustForm(Form):
    def __init__(self, project: str, config: ProjectConfig) -> None:
        self.project, self.config = project, config

    @property
    def title(self) -> str:
        return "Trust this folder?"

    def body(self) -> list[Block]:
        body = lines(short_path(revealed(self.project)), "bold")
        body += lines("An agent runs a project's own hooks and settings as it starts.", "muted")
        if commands := {name: command for name, command in asdict(self.config).items() if command}:
            body += lines("peon will also run these commands from .peon.toml:", "muted")
        for name, command in commands.items():
            body += lines(f"{name}: {revealed(command)}")
        return body

    def options(self) -> Mapping[str, str]:
        return {"y": "trust and send", "n": "not now"}

    def press(self, key: str) -> Answer:
        return Answer(verdict="allow" if key == "y" else "deny")
