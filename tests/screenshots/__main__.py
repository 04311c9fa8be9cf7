"""Takes the manual's pictures from the running app: python -m tests.screenshots FOLDER

Every agent in them is a script, and each title bar says so. None shows tokens or a cost.
"""

import asyncio
import sys
from pathlib import Path

from tests.screenshots.film import film_demo
from tests.screenshots.painter import Painter
from tests.ui.snapshots import crowd, story
from tests.ui.snapshots.frames import still_frame, text_of
from tests.ui.snapshots.studio import open_studio
from tests.world import scratch_project

TITLE = "peon, with scripted agents"
STILL_POLLS = 20


async def main_window(file):
    async with open_studio() as studio:
        await studio.other_threads()
        thread = await studio.repair()
        await thread.has_done(2)
        await thread.edits(*story.NEW_CASE)
        await thread.asks_to_run("python check.py")
        async with studio.window((140, 43), thread) as user:
            user.press(*"Then mention the cap in the README")
            await user.sees("tab to answer", "in the README")
            await _shoot(user, file)


async def board(file):
    async with open_studio() as studio:
        await crowd.fill(studio)
        async with studio.window((140, 46), project="api") as user:
            user.press("f2")
            await user.sees("Leftover worktrees", "1.8 GB")
            await _shoot(user, file)


async def review(file):
    async with open_studio() as studio:
        thread = await studio.finished_repair()
        async with studio.window((132, 26), thread) as user:
            await studio.comment(user)
            await _shoot(user, file)


async def landing(file):
    async with open_studio() as studio:
        await studio.other_threads()
        thread = await studio.finished_repair(wants_worktree=True)
        async with studio.window((132, 32), thread) as user:
            user.press("f8")
            await user.sees("Merge into main", "It lands only if the merged result passes")
            await _shoot(user, file)


async def race(file):
    async with open_studio(story.RACERS) as studio, studio.window((174, 49)) as user:
        user.press("ctrl+b")
        await studio.race(user)
        await _shoot(user, file)


async def light(file):
    async with open_studio() as studio:
        await studio.other_threads()
        async with studio.window((140, 39), await studio.finished_repair()) as user:
            user.app.theme = "peon-light"
            await user.sees("Done in")
            await _shoot(user, file)


async def _shoot(user, file):
    frame = await still_frame(user.app, STILL_POLLS)
    assert Path.home().parent.name not in text_of(frame), "A temporary path is on the screen."
    Painter(cell_width=16).window(frame, TITLE).save(file, optimize=True)


PICTURES = {
    "main.png": main_window,
    "board.png": board,
    "review.png": review,
    "landing.png": landing,
    "race.png": race,
    "light.png": light,
    "demo.gif": film_demo,
}

if __name__ == "__main__":
    folder, *chosen = sys.argv[1:]
    for name in chosen or PICTURES:
        with scratch_project():
            asyncio.run(PICTURES[name](file := Path(folder, name)))
        print(f"{file}  {file.stat().st_size // 1000} KB")
