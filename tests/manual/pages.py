"""The manual's pages, and the examples in them."""

import re
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
_BLOCK = re.compile(r"^( *)(```+|~~~+)(\w*).*\n((?s:.*?))^ *\2$", re.MULTILINE)


@dataclass(frozen=True)
class Example:
    """One fenced block."""

    page: str
    language: str
    text: str

    def __str__(self):
        return f"{self.page}: {self.text.splitlines()[0][:40]}"


EXAMPLES = [
    Example(page.stem, language, text)
    for page in PAGES
    for _, _, language, text in _BLOCK.findall(page.read_text(encoding="utf-8"))
]


def examples(page=None, language=None, holding=""):
    """Those that fit, of which there must be one at least."""
    found = [
        each
        for each in EXAMPLES
        if page in (None, each.page) and language in (None, each.language) and holding in each.text
    ]
    assert found, f"{page} has no example with {holding!r}."
    return found


def example(page, holding):
    """The only one on that page with that text."""
    [found] = examples(page, holding=holding)
    return found


def runs(*given):
    """Give a test each of these as its `example`, which is how an example counts as being run."""
    return pytest.mark.parametrize("example", given, ids=str)


def prose(page):
    return _BLOCK.sub("", page.read_text(encoding="utf-8"))


def spans(page):
    """What stands between backticks."""
    return [" ".join(span.split()) for span in re.findall(r"`([^`]+)`", prose(page))]


def fields_in_table(page, heading):
    """The names in the first column of the table that begins with that heading."""
    table = prose(ROOT / f"docs/{page}.md").partition(f"\n| {heading} |")[2].partition("\n\n")[0]
    cells = (row.split("|")[1] for row in table.splitlines()[2:])
    return {name for cell in cells for name in re.findall(r"`(\w+)`", cell)}
