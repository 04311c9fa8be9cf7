"""Chooses a theme, trying on each as the cursor reaches it."""

from collections.abc import Mapping

from textual.theme import Theme

from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.themes import THEMES
from peon_tui.ui.widgets.bar import MUTED, styled


class ThemePicker(Picker[str]):
    DEFAULT_CSS = "ThemePicker { background: transparent; #frame { width: 56; } }"

    def __init__(self, themes: Mapping[str, Theme], current: str) -> None:
        def kind(theme: Theme) -> str:
            return "your terminal's colours" if theme.ansi else "dark" if theme.dark else "light"

        names = dict.fromkeys([*(theme.name for theme in THEMES), *sorted(themes)])
        items = [Item(name, styled(name), styled(kind(themes[name]), MUTED)) for name in names]
        super().__init__("Theme", items, current=current)

    def on_item_list_moved(self) -> None:
        if self.is_active and (item := self.options.chosen):
            self.app.theme = item.value
