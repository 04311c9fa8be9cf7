"""Gives inks their colours, all of which come from the theme."""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.ui.few_colours import NearestColours, diff_tints
from peon_tui.ui.transcript.rows import TAB, Row, Span, width_of

_COLOURS = {
    "accent": "text-primary",
    "success": "text-success",
    "warning": "text-warning",
    "error": "text-error",
    "code": "text-primary",
    "keyword": "text-primary",
    "name": "text-secondary",
    "number": "text-warning",
    "string": "text-success",
}
_SYNTAX = ("keyword", "name", "number", "string")
_ATTRIBUTES = {
    "bold": Style(bold=True),
    "italic": Style(italic=True),
    "strike": Style(strike=True),
    "underline": Style(underline=True),
    "reverse": Style(reverse=True),
    TAB: Style(),
}


class Palette:
    """For the theme as it is now: make another when that changes."""

    def __init__(self, widget: Widget) -> None:
        variables = widget.app.theme_variables
        paper = widget.background_colors[1]
        pen = Color.parse(variables["foreground"])

        def colour(name: str) -> Color:
            parsed = Color.parse(variables[name])
            return parsed if parsed.ansi is not None else paper + parsed

        def tint(name: str, strength: float) -> Style:
            return Style(bgcolor=paper.blend(colour(name), strength).rich_color)

        few = any(isinstance(each, NearestColours) for each in widget.get_line_filters())
        inks = {ink: Style(color=colour(name).rich_color) for ink, name in _COLOURS.items()}
        if pen.ansi is None and paper.ansi is None:
            inks |= {
                # With few colours a diff's tints are strong, and a comment must be legible on them.
                "muted": Style(color=paper.blend(pen, 0.76 if few else 0.64).rich_color),
                "faint": Style(color=paper.blend(pen, 0.28).rich_color),
                "panel": tint("foreground", 0.05),
                "prompt": tint("primary", 0.1),
                "added": tint("success", 0.13),
                "removed": tint("error", 0.13),
                "added_words": tint("success", 0.32) + Style(color=pen.rich_color, bold=True),
                "removed_words": tint("error", 0.32) + Style(color=pen.rich_color, bold=True),
                "selected": tint("primary", 0.35) + Style(color=pen.rich_color),
                "match": tint("warning", 0.35) + Style(color=pen.rich_color, underline=True),
            }
            if few:
                inks |= {ink: inks[ink] + style for ink, style in diff_tints(paper).items()}
        else:
            # The terminal's own colours are unknown, so they cannot be mixed.
            inks |= dict.fromkeys(["muted", "faint"], Style(dim=True))
            inks |= {"panel": Style(), "added": inks["success"], "removed": inks["error"]}
            inks |= dict.fromkeys(["added_words", "removed_words"], Style(reverse=True))
            inks |= {
                "prompt": Style(bold=True),
                "selected": Style(color="default", reverse=True, dim=False),
                "match": inks["warning"] + Style(bold=True, underline=True, dim=False),
            }
        self._inks = inks | _ATTRIBUTES
        self._sides = {ink for ink in ("added", "removed") if inks[ink].bgcolor is None}
        """Those that have no tint, and so are told by the colour of their text alone."""
        self._styles = {"": Style(color=pen.rich_color, bgcolor=paper.rich_color)}

    def style(self, ink: str) -> Style:
        if (style := self._styles.get(ink)) is None:
            names = ink.split()
            if self._sides.intersection(names):
                names = [name for name in names if name not in _SYNTAX]
            layers = [self._styles[""], *(self._inks[name] for name in names)]
            style = self._styles[ink] = Style.combine(layers)
        return style

    def segments(self, spans: Iterable[Span], fill: str = "") -> list[Segment]:
        return [Segment(text, self.style(f"{fill} {ink}")) for text, ink, _ in spans]

    def row(self, row: Row, width: int) -> list[Segment]:
        """Exactly `width` cells."""
        spare = width - width_of(row.lead) - width_of(row.spans)
        body = (*row.spans, Span(" " * spare)) if spare > 0 else row.spans
        segments = self.segments(row.lead) + self.segments(body, row.fill)
        return segments if spare >= 0 else Segment.adjust_line_length(segments, width)

    def strip(self, row: Row, width: int) -> Strip:
        return Strip(self.row(row, width), width)
