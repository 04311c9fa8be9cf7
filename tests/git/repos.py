"""Real repositories for tests, and a stand-in for the thread that works in one."""

import math
import os
import subprocess
from contextlib import asynccontextmanager
from pathlib import Path

from peon_tui.git import undo
from peon_tui.git.checkpoints.authorship import AgentActions, AgentEdit, TurnRecord
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.restore import write_files
from tests.world import GIT

LINES = "".join(f"line {number}\n" for number in range(1, 41))


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, files=None, *options):
        root.mkdir(parents=True, exist_ok=True)
        repo = cls(root)
        repo.git("init", "--initial-branch=main", *options)
        repo.git("config", "maintenance.auto", "false")  # it would write in the background
        repo.git("config", "user.name", "Test")
        repo.git("config", "user.email", "test@example.com")
        if files:
            repo.commit(files)
        return repo

    def git(self, *args, stdin=None):
        done = subprocess.run([*GIT, *args], cwd=self.root, input=stdin, capture_output=True)
        assert done.returncode == 0, done.stderr
        return os.fsdecode(done.stdout).rstrip("\n")

    def write(self, files):
        for path, content in files.items():
            file = self.root / path
            file.parent.mkdir(parents=True, exist_ok=True)
            file.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, path):
        return (self.root / path).read_bytes().decode()

    def has(self, path):
        return os.path.lexists(self.root / path)

    def edit(self, path, old, new):
        assert f"{old}\n" in self.read(path)
        self.write({path: self.read(path).replace(f"{old}\n", f"{new}\n", 1)})

    def commit(self, files=None, message="Work"):
        self.write(files or {})
        self.git("add", "--all")
        self.git("commit", "--message", message)

    def hook(self, name, script):
        self.write({f".git/hooks/{name}": f"#!/bin/sh\n{script}\n"})
        (self.root / ".git/hooks" / name).chmod(0o755)

    def add_submodule(self, other, path):
        self.git("-c", "protocol.file.allow=always", "submodule", "add", other.root, path)
        self.commit()

    def files(self):
        """Every file outside .git, as (kind, bytes)."""
        found = {}
        for folder, folders, names in os.walk(self.root):
            folders[:] = [name for name in folders if name != ".git"]
            for file in (Path(folder, name) for name in names + folders if name != ".git"):
                path = str(file.relative_to(self.root))
                if file.is_symlink():
                    found[path] = ("link", os.fsencode(os.readlink(file)))
                elif file.is_file():
                    kind = "executable" if file.stat().st_mode & 0o100 else "file"
                    found[path] = (kind, file.read_bytes())
        return found

    def git_files(self):
        """Every byte of .git."""
        return Repo(self.root / ".git").files()


class Worker:
    """Takes turns in a repository, as a thread would."""

    def __init__(self, repo, home, thread_id="thread"):
        self.repo, self.id = repo, thread_id
        self.checkpoints = Checkpoints(home)
        self.turns = 0

    @asynccontextmanager
    async def turn(self, *edited):
        self.turns += 1
        await self.checkpoints.begin_turn(self.repo.root, self.id, self.turns)
        yield
        edits = [AgentEdit(str(self.repo.root / path), None, math.inf) for path in edited]
        await self.end_turn(TurnRecord(AgentActions(edits)))

    async def end_turn(self, record):
        self.last = await self.checkpoints.end_turn(self.repo.root, self.id, self.turns, record)

    def changed(self):
        return {change.path: change.kind for change in self.last.changes}

    async def history(self):
        return await self.checkpoints.history(self.repo.root, self.id)

    async def preview(self, chosen=()):
        history = await self.history()
        steps = await history.steps()
        turn = undo.turn_to_undo(steps, leftovers=chosen == "all")
        return await undo.preview_undo(history, steps, [turn], chosen)

    async def carry_out(self, preview):
        history = await self.history()
        await history.record(await undo.verified_step(history, preview))
        await write_files(history.objects, preview.plan)
        return preview

    async def undo(self, chosen=()):
        return await self.carry_out(await self.preview(chosen))

    async def redo(self):
        return await self.carry_out(await undo.preview_redo(await self.history()))

    async def diff(self):
        objects = (await self.history()).objects
        return await objects.diff(self.last.delta)

    async def patch(self):
        objects = (await self.history()).objects
        return await objects.patch(*await objects.trees(self.last.delta))
