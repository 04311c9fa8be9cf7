"""Dialogs that offer a list: with a filter to type in, or as the answers to a question."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from textual import events
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.strip import Strip
from textual.widgets import Static

from peon_tui.domain.safe_text import printable
from peon_tui.ui.dialogs.dialog import Dialog, text_field
from peon_tui.ui.text.fuzzy import NO_MATCH, PREFIX, SCATTERED, SUBSTRING, Matcher
from peon_tui.ui.widgets.bar import MUTED, NOTHING, justify, strip_of, styled
from peon_tui.ui.widgets.cursor_list import CursorList

T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)

MATCH = "bold $text-primary"
MOST_ROWS = 16


@dataclass(frozen=True)
class Item(Generic[T_co]):
    value: T_co
    label: Content
    detail: Content = NOTHING
    """Shown on the right."""


def described(rows: Sequence[tuple[T, str, str]]) -> list[Item[T]]:
    """Make items from a value, a name and a description, with the descriptions in a column."""
    names = [styled(name) for _, name, _ in rows]
    column = max((name.cell_length for name in names), default=0) + 2
    return [
        Item(value, name.pad_right(column - name.cell_length) + styled(description, MUTED))
        for name, (value, _, description) in zip(names, rows, strict=True)
    ]


def matching(items: Sequence[Item[T]], query: str) -> list[Item[T]]:
    """Find the items that match each word of the query, best first."""
    matchers = list(map(Matcher, query.split()))

    def cost(item: Item[T]) -> float:
        label, detail, total = item.label.plain.lower(), item.detail.plain.lower(), 0.0
        for matcher in matchers:
            is_command = f"/{matcher.word} " in f"{detail} "
            if (rank := PREFIX if is_command else matcher.rank(label, detail)) == NO_MATCH:
                return rank
            starts_a_word = rank == SUBSTRING and f" {matcher.word}" in label
            total += 0 if starts_a_word else matcher.spread(label) if rank == SCATTERED else rank
        return total

    costs = [(cost(item), position) for position, item in enumerate(items)]
    return [items[position] for total, position in sorted(costs) if total < NO_MATCH]


def highlighted(content: Content, words: Sequence[str]) -> Content:
    if not words:
        return content
    pattern = re.compile("|".join(map(re.escape, words)), re.IGNORECASE)
    return content.highlight_regex(pattern, style=MATCH)


class ItemList(CursorList[Item[T]]):
    """A dialog's list, with each item's label on the left and its detail on the right."""

    DEFAULT_CSS = """
    ItemList {
        height: auto;
        margin-top: 1;
        text-wrap: nowrap;
        & > .options--cursor { background: $primary 20%; }
        &:ansi > .options--cursor { background: ansi_default; text-style: bold; }
    }
    """
    COMPONENT_CLASSES: ClassVar[set[str]] = {"options--cursor"}

    class Clicked(Message):
        pass

    class Moved(Message):
        pass

    def __init__(self, most_rows: int = MOST_ROWS) -> None:
        super().__init__()
        self._most_rows = most_rows
        self._words: Sequence[str] = ()
        self._empty = ""

    def offer(
        self,
        items: Sequence[Item[T]],
        at: object = None,
        words: Sequence[str] = (),
        empty: str = "",
    ) -> None:
        """Show the items with `words` highlighted, and the cursor on the value `at`."""
        self.items, self._words, self._empty, self.cursor, self.top = items, words, empty, 0, 0
        self.move(next((index for index, item in enumerate(items) if item.value == at), 0))
        self.refresh(layout=True)

    def move(self, steps: int) -> None:
        self.move_to(self.cursor + steps)
        self.post_message(self.Moved())

    @property
    def rows_in_view(self) -> int:
        return max(1, min(len(self.items), self._most_rows, self.app.size.height - 8))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return self.rows_in_view

    def render_line(self, y: int) -> Strip:
        index, style, width = self.top + y, self.visual_style, self.size.width
        line = Content.styled(f" {self._empty}", MUTED)
        if index < len(self.items):
            item, edge = self.items[index], Content(" ")
            if index == self.cursor:
                edge = Content.styled("▌", "$primary")
                style = self.get_visual_style("options--cursor")
            line = edge + justify(highlighted(item.label, self._words), item.detail, width - 2)
        return strip_of(line, self, style)

    def item_clicked(self, index: int) -> None:
        self.move(index - self.cursor)
        self.post_message(self.Clicked())

    def on_mouse_scroll_down(self) -> None:
        self.move(1)

    def on_mouse_scroll_up(self) -> None:
        self.move(-1)


class ListDialog(Dialog[T]):
    """A dialog whose `options` the arrows move through. Subclasses say when to accept."""

    options: ItemList[T]

    def on_key(self, event: events.Key) -> None:
        steps = {"up": -1, "down": 1, "pageup": -MOST_ROWS, "pagedown": MOST_ROWS}
        steps |= {"ctrl+p": -1, "ctrl+n": 1}
        if event.key in steps:
            event.stop()
            self.options.move(steps[event.key])
        elif event.key == "enter":
            event.stop()
            self.accept()

    def accept(self) -> None:
        if item := self.options.chosen:
            self.answer(item.value)

    def on_item_list_clicked(self) -> None:
        self.accept()


class Picker(ListDialog[T]):
    def __init__(
        self,
        title: str,
        items: Sequence[Item[T]],
        *,
        current: T | None = None,
        empty: str = "Nothing matches.",
        verb: str = "choose",
    ) -> None:
        self.field, self.options = text_field(placeholder="Type to filter"), ItemList()
        super().__init__(title, f"↑↓ move · enter {verb} · esc cancel", self.field, self.options)
        self._items, self._current, self._empty = items, current, empty
        self._query: str | None = None

    def replace_items(self, items: Sequence[Item[T]]) -> None:
        """Show other items, and keep the cursor on the same one."""
        self._items, chosen = items, self.options.chosen
        self._offer(chosen.value if chosen else self._current)

    def found(self, query: str) -> Sequence[Item[T]]:
        return matching(self._items, query)

    def filter(self) -> None:
        if self.field.value != self._query:
            self._offer(None if self.field.value else self._current)

    def _offer(self, at: T | None) -> None:
        query = self._query = self.field.value
        self.options.offer(self.found(query), at, query.split(), self._empty)

    def accept(self) -> None:
        self.filter()
        super().accept()

    def on_mount(self) -> None:
        self.filter()

    def on_input_changed(self) -> None:
        self.filter()


class ChoiceDialog(ListDialog[T]):
    """A question with a list of answers. The first is the default, so make it harmless."""

    DEFAULT_CSS = "ChoiceDialog Static { padding: 1 1 0 1; max-height: 50vh; }"

    def __init__(self, title: str, explanation: str, answers: Sequence[Item[T]]) -> None:
        self.options, self._answers = ItemList(), answers
        self.options.can_focus = True
        text = Static(Content(printable(explanation)))
        super().__init__(title, "↑↓ move · enter choose · esc cancel", text, self.options)

    def on_mount(self) -> None:
        self.options.offer(self._answers)
