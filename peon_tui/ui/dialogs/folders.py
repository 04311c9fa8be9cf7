"""Chooses a folder: one of the known projects, or any path, completed as it is typed."""

import os
from collections.abc import Sequence

from textual import events

from peon_tui.domain.basics import PeonError
from peon_tui.git.real_path import real_path
from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, styled

_PATH_STARTS = ("/", "~", ".")


def existing_folder(text: str, start: str) -> str:
    """A relative path is taken from `start`."""
    folder = os.path.join(start, os.path.expanduser(text))
    if not os.path.isdir(folder):
        raise PeonError(f"{folder} is not a folder.")
    return real_path(folder)


class FolderPicker(Picker[str]):
    def __init__(self, title: str, projects: Sequence[str], start: str) -> None:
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
        self._start = start

    def found(self, query: str) -> Sequence[Item[str]]:
        if not query.startswith(_PATH_STARTS):
            return super().found(query)
        typed = os.path.join(self._start, os.path.expanduser(query))
        parent, stem = os.path.split(typed)
        try:
            names = sorted(entry.name for entry in os.scandir(parent) if entry.is_dir())
        except OSError:
            names = []
        starts = [n for n in names if n.startswith(stem) and (stem or not n.startswith("."))]
        paths = [typed] * os.path.isdir(typed) + [os.path.join(parent, name) for name in starts]
        folders = dict.fromkeys(map(os.path.normpath, paths))
        return [Item(folder, styled(formatting.short_path(folder))) for folder in folders]

    def on_key(self, event: events.Key) -> None:
        if event.key == "tab":
            self.filter()
            if item := self.options.chosen:
                self.field.value = os.path.join(item.value, "")
                self.field.action_end()
