"""Maps the style names in spans to colours, all of which come from the theme."""

from collections.abc import Iterable

from rich.segment import Segment
from rich.style import Style
from textual.color import Color
from textual.strip import Strip
from textual.widget import Widget

from peon_tui.ui.terminal.limited_colours import NearestColours, diff_tints
from peon_tui.ui.text.rows import TAB, Row, Span, width_of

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
    """The styles of the current theme. Make another when the theme changes."""

    def __init__(self, widget: Widget) -> None:
        variables = widget.app.theme_variables
        backdrop = widget.background_colors[1]
        foreground = Color.parse(variables["foreground"])

        def colour(name: str) -> Color:
            parsed = Color.parse(variables[name])
            return parsed if parsed.ansi is not None else backdrop + parsed

        def tint(name: str, strength: float) -> Style:
            return Style(bgcolor=backdrop.blend(colour(name), strength).rich_color)

        few = any(isinstance(each, NearestColours) for each in widget.get_line_filters())
        styles = {
            style_name: Style(color=colour(name).rich_color)
            for style_name, name in _COLOURS.items()
        }
        if foreground.ansi is None and backdrop.ansi is None:
            styles |= {
                # With few colours a diff's tints are strong, and a comment must be legible on them.
                "muted": Style(color=backdrop.blend(foreground, 0.76 if few else 0.64).rich_color),
                "faint": Style(color=backdrop.blend(foreground, 0.28).rich_color),
                "panel": tint("foreground", 0.05),
                "prompt": tint("primary", 0.1),
                "added": tint("success", 0.13),
                "removed": tint("error", 0.13),
                "added_words": tint("success", 0.32)
                + Style(color=foreground.rich_color, bold=True),
                "removed_words": tint("error", 0.32)
                + Style(color=foreground.rich_color, bold=True),
                "selected": tint("primary", 0.35) + Style(color=foreground.rich_color),
                "match": tint("warning", 0.35) + Style(color=foreground.rich_color, underline=True),
            }
            if few:
                styles |= {
                    style_name: styles[style_name] + style
                    for style_name, style in diff_tints(backdrop).items()
                }
        else:
            # The terminal's own colours are unknown, so they cannot be mixed.
            styles |= dict.fromkeys(["muted", "faint"], Style(dim=True))
            styles |= {"panel": Style(), "added": styles["success"], "removed": styles["error"]}
            styles |= dict.fromkeys(["added_words", "removed_words"], Style(reverse=True))
            styles |= {
                "prompt": Style(bold=True),
                "selected": Style(color="default", reverse=True, dim=False),
                "match": styles["warning"] + Style(bold=True, underline=True, dim=False),
            }
        self._named_styles = styles | _ATTRIBUTES
        self._sides = {
            style_name for style_name in ("added", "removed") if styles[style_name].bgcolor is None
        }
        """Those that have no tint, and so are told by the colour of their text alone."""
        self._styles = {"": Style(color=foreground.rich_color, bgcolor=backdrop.rich_color)}

    def style(self, style_name: str) -> Style:
        if (style := self._styles.get(style_name)) is None:
            names = style_name.split()
            if self._sides.intersection(names):
                names = [name for name in names if name not in _SYNTAX]
            layers = [self._styles[""], *(self._named_styles[name] for name in names)]
            style = self._styles[style_name] = Style.combine(layers)
        return style

    def segments(self, spans: Iterable[Span], fill: str = "") -> list[Segment]:
        return [Segment(text, self.style(f"{fill} {style_name}")) for text, style_name, _ in spans]

    def row(self, row: Row, width: int) -> list[Segment]:
        """Turn a row into segments that fill exactly `width` cells."""
        spare = width - width_of(row.lead) - width_of(row.spans)
        body = (*row.spans, Span(" " * spare)) if spare > 0 else row.spans
        segments = self.segments(row.lead) + self.segments(body, row.fill)
        return segments if spare >= 0 else Segment.adjust_line_length(segments, width)

    def strip(self, row: Row, width: int) -> Strip:
        return Strip(self.row(row, width), width)
