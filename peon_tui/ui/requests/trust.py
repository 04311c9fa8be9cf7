"""May agents start in this folder? Asked at the first Enter, and when `.peon.toml` changes."""

from collections.abc import Mapping
from dataclasses import asdict

from textual.content import Content

from peon_tui.config import ProjectConfig
from peon_tui.domain.plain import revealed
from peon_tui.domain.requests import Answer
from peon_tui.ui.requests.form import MUTED, Form, styled_lines


class TrustForm(Form):
    def __init__(self, project: str, config: ProjectConfig) -> None:
        self.project, self.config = project, config

    @property
    def title(self) -> str:
        return "Trust this folder?"

    def lines(self) -> list[Content]:
        lines = styled_lines(revealed(self.project), "bold")
        lines += styled_lines(
            "An agent runs a project's own hooks and settings as it starts.", MUTED
        )
        if commands := {name: command for name, command in asdict(self.config).items() if command}:
            lines += styled_lines("peon will also run these commands from .peon.toml:", MUTED)
        for name, command in commands.items():
            lines += styled_lines(f"{name}: {revealed(command)}")
        return lines

    def options(self) -> Mapping[str, str]:
        return {"y": "trust and send", "n": "not now"}

    def press(self, key: str) -> Answer:
        return Answer(verdict="allow" if key == "y" else "deny")
