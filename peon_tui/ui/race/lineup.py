"""The dialog before a race: who takes part, in which mode, and under which check."""

from dataclasses import dataclass, field
from typing import Literal

from textual import events
from textual.content import Content

from peon_tui.api.races import RacerSpec
from peon_tui.domain.basics import Mode
from peon_tui.domain.safe_text import pluralise, reveal_hidden
from peon_tui.ui.dialogs.help import MODE_MEANINGS
from peon_tui.ui.dialogs.picker import Item, ItemList, ListDialog
from peon_tui.ui.pane.status_lines import MODE_STYLES
from peon_tui.ui.widgets.bar import MUTED, Bar, styled

LineupStep = Literal["start", "model", "mode", "check", "rounds"]
LineupRow = RacerSpec | LineupStep

_LABEL_WIDTH = 7


@dataclass
class Lineup:
    mode: Mode
    check: str
    entrants: dict[RacerSpec, bool] = field(default_factory=dict)
    """Each that is on offer, and whether it races."""
    rounds: int = 1

    @property
    def racing(self) -> list[RacerSpec]:
        return [entrant for entrant, races in self.entrants.items() if races]


class LineupDialog(ListDialog[LineupRow]):
    """A list in which Enter or Space ticks a racer. Any other row answers with its step."""

    DEFAULT_CSS = "LineupDialog #prompt { margin-top: 1; }"

    def __init__(self, prompt: str, lineup: Lineup, at: LineupStep) -> None:
        self._lineup, self._at = lineup, at
        self.options, opening = ItemList(), Bar("prompt")
        self.options.can_focus = True
        opening.show(Content.styled("❯ ", "bold $text-primary") + styled(prompt[:200]))
        super().__init__("Race", "↑↓ move · enter choose · esc cancel", opening, self.options)

    def on_mount(self) -> None:
        self._offer(self._at)

    def on_key(self, event: events.Key) -> None:
        if event.key == "space":
            event.stop()
            self.accept()

    def accept(self) -> None:
        row = self.options.chosen.value if self.options.chosen else None
        if isinstance(row, RacerSpec):
            self._lineup.entrants[row] = not self._lineup.entrants[row]
            self._offer(row)
        elif row != "start" or len(self._lineup.racing) > 1:
            self.answer(row)

    def _offer(self, at: LineupRow) -> None:
        lineup, count = self._lineup, len(self._lineup.racing)
        start = styled(f"Start {pluralise(count, 'racer')}", "bold $text-primary")
        check = styled(reveal_hidden(lineup.check)) or styled("none", MUTED)
        rows: list[Item[LineupRow]] = [
            Item(
                "start",
                start if count > 1 else styled("Choose two racers or more", "$text-warning"),
                styled("each in a worktree, from your present files", MUTED),
            ),
            *(_entrant(entrant, races) for entrant, races in lineup.entrants.items()),
            Item("model", Content.styled("  + ", MUTED) + "Add a model…"),
            Item(
                "mode",
                _setting("mode", styled(lineup.mode, MODE_STYLES[lineup.mode])),
                styled(MODE_MEANINGS[lineup.mode], MUTED),
            ),
            Item("check", _setting("check", check), styled("runs as each one ends", MUTED)),
            Item(
                "rounds",
                _setting("rounds", styled(str(lineup.rounds))),
                styled("a failed check goes back" * (lineup.rounds > 1), MUTED),
            ),
        ]
        self.options.offer(rows, at)


def _entrant(entrant: RacerSpec, races: bool) -> Item[LineupRow]:
    mark = Content.styled("  ✓ ", "$text-success") if races else Content.styled("  · ", MUTED)
    return Item(entrant, mark + styled(str(entrant), "" if races else MUTED))


def _setting(name: str, value: Content) -> Content:
    return Content(name.ljust(_LABEL_WIDTH)) + value
