"""A real core and real repositories, with scripted agents and a clock that moves only when told.

The snapshots and the screenshots are both taken here. Nothing in it depends on the day, the time
zone, the machine's speed or where its temporary folder is.
"""

import contextlib
import itertools
import json
import os
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import time_machine

from peon_tui.config import Paths, load_config
from peon_tui.domain import provider_events as said
from peon_tui.domain.agents import Todo
from peon_tui.domain.basics import new_id
from peon_tui.domain.commands import UpdateThread
from peon_tui.domain.requests import Approval
from peon_tui.domain.state import Settings
from peon_tui.providers.diffs import file_diff
from peon_tui.ui.app import PeonApp
from peon_tui.ui.launch import Launch
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, start_thread
from tests.fakes import FakeAdapter
from tests.ui.headless import run_app
from tests.ui.snapshots import story
from tests.ui.user import User

NOW = datetime(2026, 3, 12, 14, 30, tzinfo=UTC)
AGENTS = ("claude", "codex", "gemini")


@contextlib.asynccontextmanager
async def open_studio(agents=AGENTS):
    """In the present HOME, which should be a fresh one. No agent's program is ever run."""
    paths, tools = Paths.of_user(), Path.home() / "bin"
    command = json.dumps([sys.executable])
    paths.config_file.write_text("".join(f"[agents.{a}]\ncommand = {command}\n" for a in agents))
    tools.mkdir()
    (tools / "python").symlink_to(sys.executable)
    os.environ["PATH"] += f"{os.pathsep}{tools}"

    adapter = FakeAdapter()
    with time_machine.travel(NOW, tick=False) as clock:
        async with open_local_api(load_config(paths), adapter.build) as core:
            for name, files in story.PROJECTS.items():
                await core.projects.trust(str(_make_project(folder_of(name), files)))
            yield Studio(core, adapter, clock, agents[0])


@contextlib.asynccontextmanager
async def open_window(core, launch, size):
    async def connect():
        return core

    os.environ.pop("NO_COLOR", None)
    app = PeonApp(core.config, launch, connect)
    app.NOTIFICATION_TIMEOUT = 3600  # a toast must outlast a slow machine
    async with run_app(app, size) as pilot:
        user = User(pilot)
        await user.until(app.ready.is_set)
        await user.catches_up()
        yield user


def folder_of(project):
    return Path.home() / "code" / project


def _make_project(folder, files):
    folder.mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    for step in ("init -q -b main", "add .", "commit -qm First"):
        subprocess.run(["git", *step.split()], cwd=folder, check=True)
    return folder


class Studio:
    def __init__(self, core, adapter, clock, agent):
        self.core, self.adapter, self.clock, self._agent = core, adapter, clock, agent

    def window(self, size, thread=None, project="shortlink", **launch):
        launch = Launch(
            str(folder_of(project)), self._agent, thread_id=thread and thread.id, **launch
        )
        return open_window(self.core, launch, size)

    @contextlib.contextmanager
    def earlier(self, **ago):
        self.clock.move_to(NOW - timedelta(**ago))
        yield
        self.clock.move_to(NOW)

    async def start(self, prompt, project="shortlink", **setup):
        setup.setdefault("agent", self._agent)
        return await self.actor(await start_thread(self.core, folder_of(project), prompt, **setup))

    async def actor(self, thread_id):
        """For a thread's first turn, once that has reached the agent."""
        for starts in itertools.count(1):
            [config] = await self.adapter.called("start_session", starts)
            if config.thread_id == thread_id:
                break
        actor = Actor(self, thread_id, Path(config.cwd))
        await actor.does(said.SessionReached(session_id=new_id()), seconds=0)
        return actor

    async def other_threads(self):
        """One in each state, in both projects."""
        with self.earlier(days=3):
            old = await self.start("Write the deployment guide", agent="gemini")
            await old.says("The guide is in `README.md`, with the rate limit explained.")
            await old.finishes(read=True)
        with self.earlier(days=1):
            old = await self.start("Fix the broken footer links", "website", agent="codex")
            await old.finishes(read=True)
        with self.earlier(minutes=20):
            done = await self.start("Add a dark mode", "website", agent="claude")
            await done.edits(*story.DARK_MODE)
            await done.finishes()
        with self.earlier(minutes=2, seconds=10):
            busy = await self.start("Expire old links", agent="codex", wants_worktree=True)
            await busy.thinks("Links have no date yet.")
            await busy.looks("README.md", "limiter.py")
            await busy.says(story.PLAN)
        with self.earlier(seconds=40):
            asking = await self.start("Shrink the hero image", "website", agent="gemini")
            await asking.asks_to_run("cwebp -q 80 hero.png -o hero.webp")

    async def repair(self, **setup):
        """The main thread, as far as its fix."""
        thread = await self.start(story.PROMPT, title=story.TITLE, **setup)
        await thread.diagnoses()
        await thread.edits(*story.FIX)
        return thread

    async def finished_repair(self, *last_events, **setup):
        thread = await self.repair(**setup)
        await thread.edits(*story.NEW_CASE)
        await thread.runs("python check.py")
        await thread.says(story.SUMMARY)
        await thread.does(*last_events)
        await thread.finishes(read=True)
        return thread

    async def comment(self, user):
        """Open the diff, and comment on the fix."""
        user.press("ctrl+l")
        await user.sees("All changes")
        user.press("right", *["down"] * 8, "c")
        await user.sees("keeps too")
        user.enter(story.COMMENT)
        await user.no_longer_sees("keeps too")

    async def race(self, user):
        """From the draft to the scoreboard. The check really runs, and judges the edits."""
        user.press(*story.PROMPT, "alt+a")
        await user.sees("Start 3 racers")
        user.press("enter")
        await user.until(lambda: len(user.app.window.grid.panes) == 3)
        racers = user.app.window.grid.panes[0].thread.race.racers
        entries = [[story.OTHER_FIX], [story.FIX, story.NEW_CASE], [story.WRONG_FIX]]
        actors = [await self.actor(racer) for racer in racers]
        for actor, edits, words in zip(actors, entries, story.RACE_REPLIES, strict=True):
            await actor.looks("limiter.py")
            for edit in edits:
                await actor.edits(*edit)
            await actor.says(words)
            await actor.finishes(read=True)
        user.press("alt+w")
        await user.sees("send back")


class Actor:
    """Plays the agent in one thread. Its edits and commands are real."""

    def __init__(self, studio, thread_id, folder):
        self._studio, self.id, self._folder = studio, thread_id, folder

    async def does(self, *events, seconds=1):
        """Each event takes that long."""
        for event in events:
            self._studio.clock.shift(seconds)
            self._studio.adapter.feed(self.id, event)
            await self._studio.adapter.taken(self.id)

    async def says(self, text):
        await self.does(said.TextDelta(text=text))

    async def thinks(self, text):
        await self.does(said.ThinkingDelta(text=text))
        # Deltas that wait together are merged, and would be given one time.
        await self._studio.core.engine.wait_until(self.id, lambda thread: thread.open)
        await self.does(said.ThinkingDelta(text="\n"), seconds=4)

    async def looks(self, *names):
        for name in names:
            path = self._folder / name
            await self._calls(_call("Read", "read", paths=(str(path),)), text=path.read_text())

    async def diagnoses(self):
        await self.thinks(story.THOUGHT)
        await self.looks("limiter.py", "check.py")
        await self.says(story.DIAGNOSIS)

    async def has_done(self, count):
        states = ["done"] * count + ["active", "pending", "pending"]
        todos = (Todo(text=t, state=s) for t, s in zip(story.TODOS, states, strict=False))
        await self.does(said.TodosChanged(todos=tuple(todos)))

    async def edits(self, name, old, new):
        call, after = self._edit(name, old, new)
        (self._folder / name).write_text(after)
        await self._calls(call)

    async def runs(self, command):
        run = subprocess.run(command.split(), cwd=self._folder, capture_output=True, text=True)
        call = _call("Run", "execute", text=command)
        await self._calls(call, text=run.stdout, exit_code=run.returncode)

    async def asks(self, request):
        await self.does(said.AwaitingApproval(request=request))
        await self._studio.core.engine.wait_until(self.id, lambda thread: thread.requests)

    async def asks_to_run(self, command):
        await self.does(call := _call("Run", "execute", text=command))
        await self.asks(Approval(call=call))

    async def asks_to_edit(self, name, old, new):
        call, _ = self._edit(name, old, new)
        await self.does(call)
        await self.asks(Approval(call=call, routine_edit=True))

    async def finishes(self, ending=None, *, read=False):
        await self.does(ending or said.TurnComplete())
        await at_rest(self._studio.core, self.id)
        if read:
            seen = UpdateThread(thread_id=self.id, settings=Settings(unread=False))
            await self._studio.core.engine.dispatch(seen)

    def _edit(self, name, old, new):
        path = self._folder / name
        after = (before := path.read_text()).replace(old, new)
        diff = file_diff(str(path), before, after)
        return _call("Edit", "edit", paths=(str(path),), diffs=(diff,)), after

    async def _calls(self, call, **result):
        await self.does(call, said.ToolResult(call_id=call.call_id, **result))


def _call(name, kind, **fields):
    return said.ToolCall(call_id=new_id(), name=name, kind=kind, **fields)
