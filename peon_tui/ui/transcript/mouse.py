"""What the mouse does in the transcript: select, drag the scroll bar, fold, and follow links."""

from textual.geometry import Offset

from peon_tui.ui.text.painter import GUTTER
from peon_tui.ui.transcript.actions import Copy, Effect, FollowLink
from peon_tui.ui.transcript.cursor import character_at, links_in
from peon_tui.ui.transcript.reader import Reader
from peon_tui.ui.transcript.viewport import PlacedRow


class Mouse:
    """Tracks one press of the button. A selection is copied on release, as in a terminal."""

    def __init__(self) -> None:
        self._pressed_at = self._point = Offset()
        self._pressed_line: PlacedRow | None = None
        self._on_bar = False

    def press(self, reader: Reader, point: Offset) -> None:
        self._pressed_at = self._point = point
        self._on_bar = point.x > GUTTER + reader.viewport.width
        self._pressed_line = reader.lines[point.y] if 0 <= point.y < len(reader.lines) else None
        if self._on_bar:
            self.drag(reader, point)
        elif reader.lines:
            line = _nearest(reader.lines, point)
            reader.cursor.anchor(character_at(line, point.x - GUTTER))

    def drag(self, reader: Reader, point: Offset) -> None:
        self._point = point
        if self._on_bar:
            reader.drag_bar(point.y / max(1, reader.viewport.height - 1))
        elif (point != self._pressed_at or reader.cursor.selection) and reader.lines:
            line = _nearest(reader.viewport.lines(), point)
            reader.cursor.extend(character_at(line, point.x - GUTTER))

    def scroll_if_outside(self, reader: Reader) -> None:
        rows = min(self._point.y, 0) + max(self._point.y - reader.viewport.height + 1, 0)
        if rows and reader.cursor.selection:
            reader.viewport.scroll(rows)
            self.drag(reader, self._point)

    def release(self, reader: Reader, point: Offset) -> Effect:
        if self._on_bar:
            return None
        self.drag(reader, point)
        if reader.cursor.selection:
            return _copy_selection(reader)
        if (line := self._pressed_line) is None:
            if point.y == reader.viewport.height:
                reader.go_to_end()
            return None
        place = character_at(line, point.x - GUTTER)
        for link in links_in([line]):
            if link.range.start < place.stop and place.start < link.range.stop:
                return FollowLink(link.target)
        if line.part.handle:
            reader.toggle(line)
        return None

    def click_again(self, reader: Reader, point: Offset, times: int) -> Effect:
        """Select a word on a double click, and a line on a triple one."""
        if (line := self._pressed_line) is None or line.part.handle or self._on_bar:
            return None
        place = character_at(line, point.x - GUTTER).start
        reader.cursor.select_around(line, place, whole_line=times > 2)
        return _copy_selection(reader)


def _nearest(lines: list[PlacedRow], point: Offset) -> PlacedRow:
    return lines[max(0, min(point.y, len(lines) - 1))]


def _copy_selection(reader: Reader) -> Effect:
    return Copy(text) if (text := reader.selected_text()).strip() else None
