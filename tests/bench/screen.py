"""Finds text that the app has drawn, although it sends only the cells that change."""

import re

import pyte

_LARGEST = (250, 80)


class Screen(pyte.Screen):
    """A terminal's grid, in which each cell's colour names the last mark before it was written."""

    def __init__(self):
        super().__init__(*_LARGEST)
        self.feed = pyte.ByteStream(self).feed

    def select_graphic_rendition(self, *attributes, private=False):
        """Real colours would replace the mark."""

    def mark(self, name):
        self.cursor.attrs = self.cursor.attrs._replace(fg=name)

    def find(self, pattern, mark):
        """The first match, in rows changed since the last search, with a cell of that mark."""
        rows, self.dirty = sorted(self.dirty), set()
        for row in filter(None, map(self.buffer.get, rows)):
            cells = [row[x] for x in range(max(row) + 1)]
            for found in re.finditer(pattern, "".join(cell.data[:1] or " " for cell in cells)):
                matched = cells[found.start() : found.end()]
                if any(cell.fg == mark and cell.data != " " for cell in matched):
                    return found
        return None
