"""The scoreboard: a row for each racer, kept current. It answers with what to do, and to whom."""

import time
from collections.abc import Sequence
from typing import NamedTuple

from textual import events
from textual.content import Content
from textual.worker import Worker

from peon_tui.api.races import Score
from peon_tui.domain.events import Commit
from peon_tui.domain.race import Race
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Thread
from peon_tui.ui.actions.table import TOPIC_OF
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.picker import Item, ItemList, ListDialog
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import GAP, MUTED, NOTHING, ActionRequested, Bar, hint, joined, styled
from peon_tui.ui.widgets.status_badge import (
    FAILURES,
    FRAME_SECONDS,
    StatusBadge,
    line_counts,
    verdict_of,
)

_HINTS = {
    "racer_diff": "diff",
    "compare_racers": "compare",
    "keep_racer": "keep",
    "return_check": "send back",
    "check_again": "recheck",
    "watch_race": "view",
    "discard_race": "discard",
}
_FRAME_WIDTH, _NAME_GAP, _RESULT_WIDTH = 6, 3, 16
_FIGURES = {"changes": 18, "time": 8, "cost": 11}
"""Each column's heading and width."""


class RacerAction(NamedTuple):
    action: str
    thread_id: str


class Scoreboard(ListDialog[RacerAction]):
    """A table of racers. It sits low and dims nothing, so they can be watched above it."""

    DEFAULT_CSS = """
    Scoreboard {
        align: center bottom;
        background: transparent;
        #frame { width: 100%; margin: 0; }
        ItemList { margin: 0 0 1 0; }
        #check { margin-bottom: 1; }
    }
    """

    def __init__(self, ctx: DialogContext, race: Race, scores: Sequence[Score], at: str) -> None:
        self._ctx, self._keymap, self._race, self._at = ctx, ctx.keymap, race, at
        ctx.cache.add(score.thread for score in scores)
        self._scores = {score.thread.id: score for score in scores}
        self._check, self._heads, self._hints = Bar("check"), Bar("heads"), Bar("hints")
        self._name_width = max(
            styled(name).cell_length for name in ["racer", *(s.name for s in scores)]
        )
        self.options = ItemList()
        self.options.can_focus = True
        parts = self._check, self._heads, self.options, self._hints
        super().__init__(f"Race: {race.title}", "↑↓ move · esc close", *parts)

    def on_mount(self) -> None:
        self._stop_hearing = self._ctx.cache.listen(self._hear)
        self._clock = self.set_interval(FRAME_SECONDS, self._draw)
        check = Content.styled("check  ", MUTED) + styled(self._race.check)
        self._check.show(check if self._race.check else styled("This race has no check.", MUTED))
        label = self._keymap.label
        self._hints.show(joined(GAP, (hint(label(a), words, a) for a, words in _HINTS.items())))
        self._draw()
        # The scores were read before it began to listen.
        self._reload_soon()

    def on_unmount(self) -> None:
        self._stop_hearing()

    def on_resize(self) -> None:
        self._clock.resume()

    def on_key(self, event: events.Key) -> None:
        actions = TOPIC_OF["keep_racer"].actions
        if action := next((a for a in actions if event.key in self._keymap.keys[a.id]), None):
            event.stop().prevent_default()
            self._order(action.id)
        elif event.key in self._keymap.keys["scoreboard"]:
            self.answer(None)

    def on_action_requested(self, message: ActionRequested) -> None:
        message.stop()
        if message.action_id in _HINTS:
            self._order(message.action_id)

    def accept(self) -> None:
        """Do nothing: a click only moves the cursor, ready for a click on a hint."""

    def _order(self, action: str) -> None:
        if item := self.options.chosen:
            self.answer(item.value._replace(action=action))

    def _hear(self, commit: Commit) -> None:
        if commit.thread_id not in self._scores:
            return
        if not (commit.thread and commit.thread.race):
            del self._scores[commit.thread_id]
        if any(event.type == "ChangesRecorded" for event in commit.events):
            self._reload_soon()
        self._clock.resume()

    def _reload_soon(self) -> None:
        _: Worker[None] = self.run_worker(self._reload_diffs, exclusive=True)

    async def _reload_diffs(self) -> None:
        with report_errors(self):
            for score in await self._ctx.api.races.scores(self._race):
                if score.thread.id in self._scores:
                    self._scores[score.thread.id] = score
        self._clock.resume()

    def _name_cell(self, name: str) -> Content:
        """Draw a racer's name. A long one is cut, rather than the figures after it."""
        room = self.app.size.width - _RESULT_WIDTH - sum(_FIGURES.values()) - _FRAME_WIDTH
        width = max(1, min(self._name_width, room - _NAME_GAP))
        return styled(name).truncate(width, ellipsis=True, pad=True).pad_right(_NAME_GAP)

    def _draw(self) -> None:
        if not self._scores:
            self.answer(None)
            return
        heads = _columns(styled("result"), [styled(head) for head in _FIGURES])
        self._heads.show((self._name_cell("racer") + heads).stylize(MUTED))
        now, chosen = time.time(), self.options.chosen
        threads = {id: self._ctx.cache.stored(id) for id in self._scores}
        rows = [
            Item(
                RacerAction("", id),
                self._name_cell(score.name).stylize("bold") + _figures(threads[id], score, now),
            )
            for id, score in self._scores.items()
        ]
        self.options.offer(rows, chosen.value if chosen else RacerAction("", self._at))
        if not any(StatusBadge.of(each) is StatusBadge.WORKING for each in threads.values()):
            self._clock.pause()


def _figures(thread: Thread, score: Score, now: float) -> Content:
    usage = thread.usage
    seconds = thread.worked + (now - thread.turn.started_at if thread.turn else 0)
    tokens = f"{formatting.amount(usage.tokens)} tok" if usage.tokens else "–"
    cost = formatting.cost(usage) if usage.cost else tokens
    figures = [_changes(score), styled(formatting.stopwatch(seconds)), styled(cost)]
    return _columns(_result(thread, now), figures)


def _result(thread: Thread, now: float) -> Content:
    badge = StatusBadge.of(thread)
    if badge is StatusBadge.ASKING:
        words = badge.meaning
    elif badge is StatusBadge.WORKING:
        words = "checking" if thread.checking else badge.meaning
    elif thread.status.type == "error":
        words = FAILURES[thread.status.kind].lower()
    else:
        ending = "■ interrupted" if thread.outcome == "interrupted" else "● finished"
        return verdict_of(thread) or styled(ending, MUTED)
    return badge.mark(now) + " " + styled(words, badge.colour)


def _changes(score: Score) -> Content:
    if not (score.diff and score.diff.files):
        return styled("–", MUTED)
    files = styled(pluralise(len(score.diff.files), "file"), MUTED)
    return files + " " + line_counts(score.diff.added, score.diff.removed)


def _columns(result: Content, figures: Sequence[Content]) -> Content:
    cells = [
        figure.pad_left(max(1, width - figure.cell_length))
        for figure, width in zip(figures, _FIGURES.values(), strict=True)
    ]
    return NOTHING.join([result.pad_right(_RESULT_WIDTH - result.cell_length), *cells])
