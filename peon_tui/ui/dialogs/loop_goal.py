"""The dialog before a loop: what must pass, who reviews, how it lands, and what it may spend."""

from typing import Literal

from textual.content import Content

from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.safe_text import reveal_hidden
from peon_tui.ui.dialogs.picker import Item, ItemList, ListDialog
from peon_tui.ui.widgets.bar import MUTED, Bar, styled

GoalRow = Literal["start", "check", "rounds", "reviewer", "land", "cost", "tokens", "hours"]

LANDINGS = {"": "leave it to me", "merge": "merge", "pr": "open a pull request"}
_LABEL_WIDTH = 10


class LoopGoalDialog(ListDialog[GoalRow]):
    """A list of the goal's settings. It answers with the row that was chosen."""

    DEFAULT_CSS = "LoopGoalDialog #prompt { margin-top: 1; }"

    def __init__(self, prompt: str, goal: LoopGoal, at: GoalRow) -> None:
        self._goal, self._at = goal, at
        self.options, opening = ItemList(), Bar("prompt")
        self.options.can_focus = True
        asked = Content.styled("❯ ", "bold $text-primary") + styled(prompt[:200])
        opening.show(asked if prompt else styled("From the thread's present work", MUTED))
        keys = "↑↓ move · enter choose · esc cancel"
        super().__init__("Until it passes", keys, opening, self.options)

    def on_mount(self) -> None:
        goal = self._goal
        start = styled("Start", "bold $text-primary")
        settings: list[tuple[GoalRow, str, str]] = [
            ("check", reveal_hidden(goal.check), "none yet"),
            ("rounds", f"at most {goal.rounds}", ""),
            ("reviewer", goal.reviewer, "none"),
            ("land", LANDINGS[goal.land] if goal.land else "", LANDINGS[""]),
            ("cost", f"at most ${goal.max_cost:.2f}" if goal.max_cost else "", "no limit"),
            ("tokens", f"at most {goal.max_tokens:,}" if goal.max_tokens else "", "no limit"),
            ("hours", f"at most {goal.max_seconds / 3600:g}", ""),
        ]
        rows: list[Item[GoalRow]] = [Item("start", start, styled("esc stops it", MUTED))]
        rows += [
            Item(row, Content(row.ljust(_LABEL_WIDTH)) + (styled(value) or styled(unset, MUTED)))
            for row, value, unset in settings
        ]
        self.options.offer(rows, self._at)
