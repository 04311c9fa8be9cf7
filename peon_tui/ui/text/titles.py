"""Shortens titles that begin alike, so that a narrow list still tells them apart."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import takewhile

from rich.cells import cell_len, set_cell_size


def told_apart(titles: Mapping[str, str], width: int) -> dict[str, str]:
    """Leave out the middle of the titles that would look the same, if cut to `width` cells."""
    alike: defaultdict[str, list[str]] = defaultdict(list)
    for key, title in titles.items():
        if cell_len(title) >= width > 1:
            alike[set_cell_size(title, width - 1)].append(key)
    shown = dict(titles)
    for keys in alike.values():
        if len(different := {titles[key] for key in keys}) > 1:
            columns = takewhile(lambda each: len(set(each)) == 1, zip(*different, strict=False))
            shared = "".join(each[0] for each in columns)
            start, head = shared.rfind(" ") + 1, shared.partition(" ")[0][: width // 4]
            if len(shared) - start > width // 3:  # one long word, or a script without spaces
                start = len(shared) - width // 6
            shown |= {key: f"{head}…{titles[key][start:]}" for key in keys}
    return shown
