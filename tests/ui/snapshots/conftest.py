"""`await snapshot(user)` compares the screen, dark and light, with the test's file in stored/.

`make snapshots` rewrites the files. With PICTURES=folder it also paints each screen there.
"""

import os
from pathlib import Path

import pytest

from tests.ui.snapshots.frames import colours_of, invisible_text, still_frame, text_of
from tests.ui.snapshots.studio import AGENTS, open_studio

STORED = Path(__file__).with_name("stored")
THEMES = ("peon-dark", "peon-light")
REWRITE, PICTURES = os.environ.get("REWRITE_SNAPSHOTS"), os.environ.get("PICTURES")
POLLS = 15 if REWRITE else 150
"""How long a screen that differs must keep still, before it is believed."""
HEADING = "\n=== "


@pytest.fixture
def agents():
    return AGENTS


@pytest.fixture
async def studio(home, agents):
    async with open_studio(agents) as studio:
        yield studio


@pytest.fixture(params=[(80, 24), (160, 50)], ids=lambda size: "{}x{}".format(*size))
def size(request):
    return request.param


@pytest.fixture
def snapshot(request, size):
    scene = request.node.originalname.removeprefix("test_")
    file = STORED / "{}.{}x{}.txt".format(scene, *size)

    async def snapshot(user, themes=THEMES):
        stored = file.read_text("utf-8") if file.exists() else ""
        text, *sections = stored.split(HEADING)
        frames = {}
        for theme in themes:
            user.app.theme = theme

            def matches(frame, theme=theme):
                return text_of(frame) == text and _section(theme, frame) in sections

            frames[theme] = await still_frame(user.app, POLLS, matches)
            assert not invisible_text(frames[theme])
            assert {len(row) for row in frames[theme]} == {size[0]}, "A row is the wrong width."
        texts = [text_of(frame) for frame in frames.values()]
        assert texts[0] == texts[-1], "The theme should change only the colours."
        seen = HEADING.join([texts[0], *(_section(*each) for each in frames.items())])
        if PICTURES:
            _paint(frames, file.stem)
        if REWRITE:
            file.write_text(seen, "utf-8")
        else:
            assert seen == stored, "If the change is meant, run `make snapshots`."

    return snapshot


def _section(theme, frame):
    return f"{theme}\n{colours_of(frame)}"


def _paint(frames, name):
    from tests.screenshots.painter import Painter

    Path(PICTURES).mkdir(parents=True, exist_ok=True)
    for theme, frame in frames.items():
        Painter(cell_width=9).screen(frame).save(Path(PICTURES, f"{name}.{theme}.png"))
