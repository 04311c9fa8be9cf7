"""The form that accepts or rejects a plan. The plan itself is the reply just above the card."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from peon_tui.domain.basics import Mode
from peon_tui.domain.requests import Answer
from peon_tui.ui.requests.form import RequestForm
from peon_tui.ui.widgets.pager import PagerBlock, text_blocks


class PlanForm(RequestForm):
    commands: ClassVar[Mapping[str, str]] = {"o": "edit-plan", "w": "carry-out"}

    def __init__(self, modes: Sequence[Mode]) -> None:
        self._modes = modes

    @property
    def title(self) -> str:
        return "Carry out this plan?"

    def body(self) -> list[PagerBlock]:
        return text_blocks("The plan is above. Accepting it ends plan mode.")

    def options(self) -> Mapping[str, str]:
        return {
            **({"y": "accept, ask first"} if "ask" in self._modes else {}),
            **({"e": "accept, allow edits"} if "edits" in self._modes else {}),
            "o": "open in editor",
            "w": "worktree or other agent",
            "t": "revise",
            "n": "reject",
        }

    def press(self, key: str) -> Answer | None:
        match key:
            case "y":
                return Answer(verdict="allow", mode="ask")
            case "e":
                return Answer(verdict="allow", mode="edits")
            case "n":
                return Answer(verdict="deny")
            case "t":
                self.reply_hint = "Say what should change in the plan"
        return None
