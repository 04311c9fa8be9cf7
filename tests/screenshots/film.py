"""Films `peon demo`, with its real agent process, from the prompt to a checked merge."""

import asyncio
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from PIL import Image, ImageColor

from peon_tui.cli.commands.demo import prepare_demo
from peon_tui.config import Paths, load_config
from peon_tui.ui.composer.view import TYPING_PAUSE_SECONDS
from peon_tui.wiring.local_api import open_local_api
from tests.screenshots.painter import Painter
from tests.ui.snapshots.frames import frame_of, text_of
from tests.ui.snapshots.studio import open_window

SIZE = 114, 32
SECONDS_PER_WORD = "0.04"
FRAME_SECONDS = 0.14
MOST_BYTES = 1_500_000
ANSWERS = {"Run this command?": ["tab", "a", "enter"], "Make this edit?": ["tab", "y"]}
LANDING = [
    ("f2", "Ready to land"),
    ("m", "Merge into main"),
    ("enter", "commit and merge"),
    ("enter", "Merged"),
    ("enter", "Check merge"),
]
"""Each key, and what it brings onto the screen."""


async def film_demo(file):
    config, launch = await prepare_demo(load_config(Paths.of_user()), Path.home(), SECONDS_PER_WORD)
    # The demo's own check names its Python by a path, which would be this machine's.
    Path(os.environ["PATH"], "python").symlink_to(sys.executable)
    Path(launch.folder, ".peon.toml").write_text('check = "python -m unittest"\n')
    subprocess.run(["git", "commit", "-qam", "Name the check"], cwd=launch.folder, check=True)
    async with (
        open_local_api(config) as core,
        open_window(core, replace(launch, draft="", banner=""), SIZE) as user,
    ):
        await core.projects.trust(launch.folder)
        film = Film(user)
        await film.hold(1.2)
        for word in launch.draft.split():
            user.press(*word, " ")
            await film.hold(0.1)
        user.press("enter")
        for question, (*keys, last_key) in ANSWERS.items():
            await film.roll_until(question)
            await film.hold(1.2)
            for key in keys:
                user.press(key)
                await film.hold(0.8)
            user.press(last_key)
        await film.roll_until("· review")
        await film.hold(3)
        user.press("ctrl+l")
        await user.sees("To land on main")
        await film.hold(2.5)
        user.press("escape")
        await user.no_longer_sees("To land on main")
        for key, text in LANDING:
            user.app.clear_notifications()
            user.press(key)
            await user.sees(text)
            await film.hold(2.5)
    film.save(file)
    assert file.stat().st_size < MOST_BYTES, "The animation is too large for a README."


class Film:
    def __init__(self, user):
        self._user, self._shots = user, []

    async def hold(self, seconds):
        """It also outlasts the pause in typing that a request waits for."""
        await self._user.catches_up()
        await asyncio.sleep(TYPING_PAUSE_SECONDS)
        self._keep(frame_of(self._user.app), seconds)

    async def roll_until(self, text):
        async with asyncio.timeout(60):
            while text not in text_of(frame := frame_of(self._user.app)):
                self._keep(frame, FRAME_SECONDS)
                await asyncio.sleep(FRAME_SECONDS)

    def _keep(self, frame, seconds):
        # The failing test's traceback names the temporary folder as it scrolls past.
        if Path.home().parent.name not in text_of(frame):
            self._shots.append((frame, seconds))

    def save(self, file):
        painter, frames = Painter(cell_width=10), [frame for frame, _ in self._shots]
        pictures = [painter.window(frame, "peon demo, a scripted agent") for frame in frames]
        # With one palette, what does not change between frames need not be stored again.
        palette = _palette_of(pictures[::-8], frames)
        first, *rest = (p.quantize(palette=palette, dither=Image.Dither.NONE) for p in pictures)
        durations = [round(1000 * seconds) for _, seconds in self._shots]
        first.save(file, save_all=True, append_images=rest, duration=durations, loop=0)


def _palette_of(pictures, frames):
    """The screen's own colours exactly, and the rest for the soft edges of its letters."""
    width, height = pictures[0].size
    diff_layout = Image.new("RGB", (width, height * len(pictures)))
    for position, picture in enumerate(pictures):
        diff_layout.paste(picture, (0, height * position))
    cells = {cell for frame in frames for row in frame for cell in row}
    exact = sorted({colour for cell in cells for colour in (cell.ink, cell.paper)})
    palette = diff_layout.quantize(255 - len(exact), Image.Quantize.MAXCOVERAGE)
    channels = [channel for colour in exact for channel in ImageColor.getrgb(colour)]
    palette.putpalette([*channels, *palette.getpalette()])
    return palette
