"""Collects the parts of one entry, leaving out what its fold hides."""

from collections.abc import Iterable

from peon_tui.domain.messages import Entry
from peon_tui.ui.text.parts import Body, Fold, FoldKey, Label, Part, PlainText, TextFormat, excerpt
from peon_tui.ui.text.rows import Span, Spans

MARGIN = (Span("  "),)
"""The column of status marks, where an entry has none."""
RAIL = (Span("  │ ", "faint"),)


class EntryBuilder:
    """Builds an entry's parts, and works out from what was hidden what toggling it does."""

    def __init__(self, entry: Entry, chosen: Fold | None, default: Fold) -> None:
        self.entry, self.fold = entry, chosen or default
        self._default = default
        self._parts: list[Part] = []
        self._hides = False
        self._long = False

    def add(self, body: Body, indent: Spans = ()) -> None:
        self._parts.append(Part(body, self.entry, indent))

    def heading(self, mark: Span, spans: Iterable[Span]) -> None:
        label = Label(tuple(spans), (mark._replace(text=f"{mark.text} "),))
        self._parts.append(Part(label, self.entry, handle=True))

    def nest(self, parts: Iterable[Part]) -> None:
        self._parts += (part._replace(indent=RAIL + part.indent) for part in parts)

    def omission(self, what: str, lead: Spans, fill: str = "") -> None:
        label = Label((Span(f"… {what}", "muted italic"),), lead, fill)
        self._parts.append(Part(label, self.entry, handle=True))
        self._hides = True

    def shows(self, *folds: Fold) -> bool:
        """Tell whether the entry is in one of these folds. If not, note that it hides something."""
        self._hides |= self.fold not in folds
        return self.fold in folds

    def truncates(self) -> bool:
        """Tell whether to cut short something long, and note that the entry has such a thing."""
        self._long = True
        return not self.shows("open")

    def text(self, text: str, setting: TextFormat, head: int, tail: int = 0) -> None:
        """Add plain text: all of it when open, and otherwise so many lines from each end."""
        short = excerpt(text, head, tail)
        if not (short and self.truncates()):
            self.add(PlainText(text, setting, text))
            return
        self.add(PlainText(short.head, setting, text))
        self.omission(short.omitted, setting.hang, setting.fill)
        if short.tail:
            self.add(PlainText(short.tail, setting._replace(lead=setting.hang), text))

    def finish(self) -> list[Part]:
        then: Fold = "open" if self._hides else self._default if self._long else "closed"
        toggle: tuple[FoldKey, Fold] = ("entry", self.entry.index), then
        return [part if part.toggle else part._replace(toggle=toggle) for part in self._parts]
