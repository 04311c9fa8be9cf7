"""The keys that answer a request, along the foot of its card."""

from collections.abc import Mapping

from textual.content import Content
from textual.style import Style
from textual.widget import Widget

from peon_tui.ui.widgets.bar import MUTED, dotted

_KEY_NAMES = {"escape": "esc", "left": "←", "right": "→"}


class AnswerKeys(Widget):
    """A row of keys with their meanings, which wraps between keys in a narrow pane."""

    ALLOW_SELECT = False
    DEFAULT_CSS = "AnswerKeys { height: auto; text-wrap: nowrap; text-overflow: ellipsis; }"

    def __init__(self) -> None:
        super().__init__()
        self._options: list[Content] = []

    def show(self, options: Mapping[str, str], focused: bool) -> None:
        self._options = [
            Content.assemble(
                (_KEY_NAMES.get(key, key), "bold $text-primary" if focused else f"bold {MUTED}"),
                (f" {label}", "" if focused else MUTED),
            ).stylize(Style.from_meta({"key": key}))
            for key, label in options.items()
        ]
        self.refresh(layout=True)

    def get_content_height(self, container: object, viewport: object, width: int) -> int:
        return len(self._rows(width))

    def render(self) -> Content:
        return Content("\n").join(self._rows(self.size.width))

    def _rows(self, width: int) -> list[Content]:
        rows = self._options[:1]
        for option in self._options[1:]:
            longer = dotted([rows[-1], option])
            rows[-1:] = [longer] if longer.cell_length <= width else [rows[-1], option]
        return rows
