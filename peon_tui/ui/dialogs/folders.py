"""Chooses a folder: one of the known projects, or any path, completed as it is typed."""

import contextlib
import os
from collections.abc import Sequence

from textual import events

from peon_tui.api.files import FilesApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.host_paths import split_host
from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, styled

_PATH_STARTS = ("/", "~", ".")


def _is_path(text: str) -> bool:
    return text.startswith(_PATH_STARTS) or split_host(text)[0] is not None


class FolderPicker(Picker[str]):
    def __init__(self, files: FilesApi, title: str, projects: Sequence[str], start: str) -> None:
        known = [
            Item(
                path,
                styled(formatting.folder_name(path)),
                styled(formatting.short_path(path), MUTED),
            )
            for path in projects
        ]
        super().__init__(title, known, empty="No such folder. Start a path with / or ~ or .")
        self.set_title(title, "tab complete · enter choose · esc cancel")
        self.field.placeholder = "A project's name, or a path such as ~/code/"
        self._files, self._start = files, start
        self._typed, self._completions = "", list[str]()

    def found(self, query: str) -> Sequence[Item[str]]:
        if not _is_path(query):
            return super().found(query)
        return [Item(path, styled(formatting.short_path(path))) for path in self._completions]

    async def on_input_changed(self) -> None:  # type: ignore[override]
        """Textual awaits this before the picker's own handler, which then finds the completions."""
        while (typed := self.field.value) != self._typed:
            self._completions = []
            with contextlib.suppress(PeonError):  # its host is unreachable
                if _is_path(typed):
                    self._completions = await self._files.complete_folder(self._start, typed)
            self._typed = typed

    async def on_key(self, event: events.Key) -> None:  # type: ignore[override]
        await self.on_input_changed()
        if event.key == "tab":
            self.filter()
            if item := self.options.chosen:
                self.field.value = os.path.join(item.value, "")
                self.field.action_end()
