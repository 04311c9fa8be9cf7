"""Text that has not been sent yet, with its chips.

A chip stands in the text as one character, so moving, deleting and undoing treat it as one.
Nothing else in the text is a control code: what cannot be drawn is dropped or kept in a chip.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import count
from typing import Literal, assert_never

from peon_tui.domain.safe_text import one_line, printable

CHIP = "\N{OBJECT REPLACEMENT CHARACTER}"
MAX_PASTED_LINES = 15
MAX_PASTED_CHARACTERS = 2_000
MAX_RECALLED_CHARACTERS = 10_000
_MAX_NAME = 30


@dataclass(frozen=True)
class Chip:
    kind: Literal["paste", "output", "image"]
    label: str
    value: str
    """The text to send, or the path of the image."""

    @classmethod
    def paste(cls, text: str) -> "Chip":
        lines = text.count("\n") + (not text.endswith("\n"))
        size = f"{lines:,} lines" if lines > 1 else f"{len(text):,} characters"
        return cls("paste", f"[Pasted {size}]", text)

    @classmethod
    def output(cls, command: str, report: str) -> "Chip":
        return cls("output", f"[Output of {_shortened(command)}]", report)

    @classmethod
    def image(cls, path: str, name: str = "") -> "Chip":
        return cls("image", f"[Image {_shortened(name)}]" if name else "[Image]", path)


@dataclass(frozen=True)
class Draft:
    text: str = ""
    chips: tuple[Chip, ...] = ()
    """One for each `CHIP` in the text, in order."""

    @classmethod
    def of(cls, chip: Chip) -> "Draft":
        return cls(CHIP, (chip,))

    @classmethod
    def typed(cls, text: str) -> "Draft":
        return cls(printable(text).replace(CHIP, ""))

    @classmethod
    def pasted(cls, text: str) -> "Draft":
        # Terminals send the line ends of a paste as carriage returns.
        text = text.replace("\r\n", "\n").replace("\r", "\n")
        if len(text) > MAX_PASTED_CHARACTERS or text.count("\n") > MAX_PASTED_LINES:
            return cls.of(Chip.paste(text))
        return cls.typed(text)

    @classmethod
    def recalled(cls, text: str, images: Sequence[str] = ()) -> "Draft":
        """A prompt, made editable again."""
        too_long = len(text) > MAX_RECALLED_CHARACTERS
        draft = cls.of(Chip.paste(text)) if too_long else cls.typed(text)
        return draft._with_images(map(Chip.image, images))

    @classmethod
    def stacked(cls, drafts: Iterable["Draft"]) -> "Draft":
        """One below the other."""
        kept = [draft for draft in drafts if draft]
        chips = tuple(chip for draft in kept for chip in draft.chips)
        return cls("\n".join(draft.text for draft in kept), chips)

    def __len__(self) -> int:
        return len(self.text)

    def __add__(self, other: "Draft") -> "Draft":
        return Draft(self.text + other.text, self.chips + other.chips)

    def __getitem__(self, span: slice) -> "Draft":
        text = self.text[span]
        first = self.text.count(CHIP, 0, span.start or 0) if self.chips else 0
        return Draft(text, self.chips[first : first + text.count(CHIP)])

    @property
    def images(self) -> tuple[str, ...]:
        return tuple(chip.value for chip in self.chips if chip.kind == "image")

    @property
    def start(self) -> int:
        """Where the user's own words begin: after any shell output that waits to go with them."""
        position = 0
        for chip in self.chips:
            if chip.kind != "output" or not self.text.startswith(CHIP, position):
                break
            position += 2 if self.text.startswith(" ", position + 1) else 1
        return position

    def trimmed(self) -> "Draft":
        """Without the space that completing a word or adding a chip leaves at the end."""
        return Draft(self.text.rstrip(" "), self.chips)

    def shown(self) -> str:
        return self._filled(chip.label for chip in self.chips)

    def expanded(self) -> str:
        """The text as the agent gets it."""
        numbers = count(1)

        def content(chip: Chip) -> str:
            match chip.kind:
                case "paste" | "output":
                    return chip.value
                case "image":
                    return _image_mark(next(numbers))
                case _:
                    assert_never(chip.kind)

        start = self.start
        own = self[start:]
        reports = [chip.value for chip in self[:start].chips]
        return "\n\n".join(filter(None, [*reports, own._filled(map(content, own.chips))]))

    def rewritten(self, text: str) -> "Draft":
        """`text` is an edited `expanded()`. What is unchanged of it folds back into its chips."""
        draft = Draft()
        for chip in self.chips:
            if chip.kind != "image" and chip.value in text:
                before, _, text = text.partition(chip.value)
                draft += Draft.recalled(before) + Draft.of(chip)
        images = [chip for chip in self.chips if chip.kind == "image"]
        return (draft + Draft.recalled(text))._with_images(images)

    def _with_images(self, images: Iterable[Chip]) -> "Draft":
        """Each takes the place of its mark, or else goes at the end."""
        draft = self
        for number, chip in enumerate(images, 1):
            mark = _image_mark(number)
            start = len(draft.text.partition(mark)[0])
            draft = draft[:start] + Draft.of(chip) + draft[start + len(mark) :]
        return draft

    def _filled(self, contents: Iterable[str]) -> str:
        remaining = iter(contents)
        return re.sub(CHIP, lambda _: next(remaining), self.text)


def _image_mark(number: int) -> str:
    return f"[Image {number}]"


def _shortened(name: str) -> str:
    name = one_line(name)
    return name if len(name) <= _MAX_NAME else f"{name[: _MAX_NAME - 1]}…"
