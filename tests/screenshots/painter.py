"""Paints a frame as a terminal would: a glyph to a cell, with lines and blocks drawn to join."""

import io
import unicodedata
from functools import cache

import pymupdf_fonts
from fontTools.ttLib import TTFont
from PIL import Image, ImageColor, ImageDraw, ImageFont

FACES = {
    (False, False): "cascadia",
    (True, False): "cascadiab",
    (False, True): "cascadiai",
    (True, True): "cascadiabi",
}
"""By whether the text is bold, and whether italic."""
FALLBACKS = ("symbol2", "symbol1", "math")
ADVANCE = 0.5859375
"""Of Cascadia Mono, in ems."""
OVERSAMPLING = 4

# The arms that leave a cell's centre: left, right, up and down.
LINES = {"─": "lr", "│": "ud", "├": "udr", "╴": "l", "╵": "u"}
HEAVY_LINES = {"━": "lr", "┃": "ud", "┏": "rd", "┓": "ld", "┗": "ru", "┛": "lu"}
ARCS = {"╭": (1, 1), "╮": (-1, 1), "╰": (1, -1), "╯": (-1, -1)}
# Left, top, right and bottom, in eighths of a cell.
BLOCKS = {
    **{block: (0, 7 - n, 8, 8) for n, block in enumerate("▁▂▃▄▅▆▇█")},
    **{block: (0, 0, n + 1, 8) for n, block in enumerate("▏▎▍▌▋▊▉")},
    "▔": (0, 0, 8, 1),
    "▀": (0, 0, 8, 4),
    "▐": (4, 0, 8, 8),
}


@cache
def _font(name, size):
    return ImageFont.truetype(io.BytesIO(pymupdf_fonts.myfont(name)), size)


@cache
def _characters_in(name):
    return set(map(chr, TTFont(io.BytesIO(pymupdf_fonts.myfont(name))).getBestCmap()))


def _mix(first, second, share):
    pairs = zip(ImageColor.getrgb(first), ImageColor.getrgb(second), strict=True)
    return tuple(round(a + (b - a) * share) for a, b in pairs)


class Painter:
    def __init__(self, cell_width):
        self.width, self.height = cell_width, round(cell_width * 2.15)
        self._stroke = max(1, round(cell_width / 9))
        self._mask = cache(self._draw_mask)

    def screen(self, frame):
        picture = Image.new("RGB", (len(frame[0]) * self.width, len(frame) * self.height))
        cells = [
            (x * self.width, y * self.height, cell)
            for y, row in enumerate(frame)
            for x, cell in enumerate(row)
        ]
        for x, y, cell in cells:
            picture.paste(cell.paper, (x, y, x + self.width, y + self.height))
        for x, y, cell in cells:
            style = _mix(cell.ink, cell.paper, 0.4 * ("dim" in cell.attributes))
            picture.paste(style, (x - self.width, y), self._mask(cell.character, cell.attributes))
        return picture

    def window(self, frame, title):
        """The screen under a title bar."""
        screen, paper = self.screen(frame), frame[-1][-1].paper
        style = "#000000" if sum(ImageColor.getrgb(paper)) > 384 else "#ffffff"
        bar, edge = self.height * 3 // 2, self._stroke
        size = screen.width + 2 * edge, screen.height + bar + edge
        picture = Image.new("RGB", size, _mix(paper, style, 0.09))
        picture.paste(screen, (edge, bar))
        font = _font(FACES[False, False], 0.9 * self.width / ADVANCE)
        middle = size[0] / 2, bar / 2
        ImageDraw.Draw(picture).text(middle, title, _mix(paper, style, 0.62), font, anchor="mm")
        return picture

    def _draw_mask(self, character, attributes):
        """Three cells wide, since italics and symbols overhang the middle one."""
        mask = Image.new("L", (3 * self.width, self.height))
        pen, stroke = ImageDraw.Draw(mask), self._stroke
        if character in BLOCKS:
            scales = (self.width, self.height) * 2
            box = [round(n * scale / 8) for n, scale in zip(BLOCKS[character], scales, strict=True)]
            mask.paste(255, (self.width + box[0], box[1], self.width + box[2], box[3]))
        elif character in ARCS:
            mask.paste(self._arc(*ARCS[character]), (self.width, 0))
        elif arms := LINES.get(character) or HEAVY_LINES.get(character):
            mask.paste(self._arms(arms, stroke * (1 + (character in HEAVY_LINES))), (self.width, 0))
        else:
            self._write(pen, character, attributes)
        for attribute, level in {"underline": 0.88, "strike": 0.52}.items():
            if attribute in attributes:
                y = round(self.height * level)
                mask.paste(255, (self.width, y, 2 * self.width, y + stroke))
        return mask

    def _write(self, pen, character, attributes):
        face, size = FACES["bold" in attributes, "italic" in attributes], self.width / ADVANCE
        if character in _characters_in(face):
            baseline = self.width, round(self.height * 0.76)
            pen.text(baseline, character, 255, _font(face, size), anchor="ls")
            return
        face = next((name for name in FALLBACKS if character in _characters_in(name)), None)
        if face is None:
            raise LookupError(f"No font has {unicodedata.name(character)}.")
        left, _, right, _ = _font(face, size).getbbox(character)
        font = _font(face, size * min(1, 1.3 * self.width / (right - left)))
        left, top, right, bottom = font.getbbox(character)
        corner = (3 * self.width - left - right) // 2, (self.height - top - bottom) // 2
        pen.text(corner, character, 255, font)

    def _arms(self, arms, stroke):
        mask = Image.new("L", (self.width, self.height))
        x, y = (self.width - stroke) // 2, (self.height - stroke) // 2
        boxes = {
            "l": (0, y, x + stroke, y + stroke),
            "r": (x, y, self.width, y + stroke),
            "u": (x, 0, x + stroke, y + stroke),
            "d": (x, y, x + stroke, self.height),
        }
        for arm in arms:
            mask.paste(255, boxes[arm])
        return mask

    def _arc(self, across, down):
        """One corner of a large rounded rectangle, which lies in that direction."""
        width, height, stroke = (OVERSAMPLING * n for n in (self.width, self.height, self._stroke))
        x, y = (OVERSAMPLING * ((n - self._stroke) // 2) for n in (self.width, self.height))
        left, right = (x, 3 * width) if across > 0 else (-2 * width, x + stroke - 1)
        top, bottom = (y, 3 * height) if down > 0 else (-2 * height, y + stroke - 1)
        mask = Image.new("L", (width, height))
        box = left, top, right, bottom
        ImageDraw.Draw(mask).rounded_rectangle(box, width // 2, outline=255, width=stroke)
        return mask.reduce(OVERSAMPLING)
