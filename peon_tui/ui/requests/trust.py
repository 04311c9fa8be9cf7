"""The form that asks for trust in a folder: at the first Enter, and when `.peon.toml` changes."""

from collections.abc import Mapping

from peon_tui.config import ProjectConfig
from peon_tui.domain.requests import Answer
from peon_tui.domain.safe_text import reveal_hidden
from peon_tui.ui.requests.form import RequestForm
from peon_tui.ui.text.formatting import short_path
from peon_tui.ui.widgets.pager import PagerBlock, text_blocks


class TrustForm(RequestForm):
    def __init__(self, project: str, config: ProjectConfig) -> None:
        self.project, self.config = project, config

    @property
    def title(self) -> str:
        return "Trust this folder?"

    def body(self) -> list[PagerBlock]:
        body = text_blocks(short_path(reveal_hidden(self.project)), "bold")
        body += text_blocks(
            "An agent runs a project's own hooks and settings as it starts.", "muted"
        )
        if commands := self.config.commands:
            body += text_blocks("peon will also run these commands from .peon.toml:", "muted")
        for name, command in commands.items():
            body += text_blocks(f"{name}: {reveal_hidden(command)}")
        return body

    def options(self) -> Mapping[str, str]:
        return {"y": "trust and send", "n": "not now"}

    def press(self, key: str) -> Answer:
        return Answer(verdict="allow" if key == "y" else "deny")
