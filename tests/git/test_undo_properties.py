"""Random trees and random edits, by an agent and then by the user."""

import asyncio
import itertools
import os
import shutil
import sys
import tempfile
from pathlib import Path

from hypothesis import event, given, settings
from hypothesis import strategies as st

from peon_tui.git.restore import Conflict
from tests.git.repos import LINES, Repo, Worker

NAMES = ["a", "b", "-x y", "é\n*", ':"q\\', "x.log"]
if sys.platform == "linux":
    NAMES.append(os.fsdecode(b"\xff"))

paths = st.lists(st.sampled_from(NAMES), min_size=1, max_size=2).map("/".join)
actions = st.sampled_from(
    ["insert", "insert", "insert", "text", "binary", "link", "delete", "rename", "chmod"]
)
edits = st.lists(st.tuples(actions, paths, st.integers(0, 40)), min_size=1, max_size=6)
trees = st.lists(
    st.tuples(st.sampled_from(["text", "text", "binary", "link"]), paths, st.just(0)),
    min_size=1,
    max_size=5,
)


def make_room(repo, path):
    """Remove whatever stands at `path` or in the place of one of its folders."""
    file = repo.root / path
    if file.parent.is_symlink() or file.parent.is_file():
        file.parent.unlink()
    elif file.is_dir() and not file.is_symlink():
        shutil.rmtree(file)
    file.parent.mkdir(exist_ok=True)
    file.unlink(missing_ok=True)
    return file


def perform(repo, steps, author):
    """Everything written holds a token that nothing else does. Returns the tokens."""
    tokens = [f"<{author} {number}>".encode() for number in range(len(steps))]
    for (action, path, number), token in zip(steps, tokens, strict=True):
        files = repo.files()
        old, (kind, content) = next(
            itertools.islice(itertools.cycle(sorted(files.items())), number, None),
            (None, ("link", b"")),
        )
        match action:
            case "text":
                make_room(repo, path).write_bytes(token + b"\r\n" + LINES.encode())
            case "binary":
                make_room(repo, path).write_bytes(b"\0\xff" + token)
            case "link":
                make_room(repo, path).symlink_to(token.decode())
            case "insert" if kind != "link":
                lines = content.splitlines(keepends=True)
                repo.write({old: b"".join([*lines[:number], token + b"\n", *lines[number:]])})
            case "chmod" if kind != "link":
                (repo.root / old).chmod(0o644 if kind == "executable" else 0o755)
            case "delete" if old:
                (repo.root / old).unlink()
            case "rename" if old:
                aside = (repo.root / old).rename(repo.root.parent / "aside")
                aside.rename(make_room(repo, path))
    return tokens


def present(tokens, files):
    return {token for token in tokens if any(token in content for _, content in files.values())}


def covered(files):
    return {path: file for path, file in files.items() if "x.log" not in path}


async def play(folder, tracked, untracked, by_agent, by_user):
    repo = Repo.create(folder / "project")
    repo.write({".git/info/exclude": "*.log\n"})
    perform(repo, tracked, "committed")
    repo.git("add", "--all")
    repo.git("commit", "--allow-empty", "--message", "Start")
    perform(repo, untracked, "uncommitted")
    start = repo.files()
    copy = Repo(shutil.copytree(repo.root, folder / "copy", symlinks=True))

    worker = Worker(repo, folder / "checkpoints")
    async with worker.turn():
        perform(repo, by_agent, "agent")
    end = repo.files()
    assert bool(worker.last.changes) == (covered(end) != covered(start))
    if not worker.last.changes:
        return

    if start == covered(start) and end == covered(end):
        copy.git("apply", stdin=await worker.patch())
        assert copy.files() == end
        await worker.undo("all")
        assert repo.files() == start
        await worker.redo()
        assert repo.files() == end

    tokens = perform(repo, by_user, "user")
    latest = repo.files()
    try:
        preview = await worker.undo("all")
    except Conflict:
        event("conflict")
        assert repo.files() == latest
        return
    event("undone")
    undone = repo.files()
    assert present(tokens, undone) == present(tokens, latest)
    for path in (latest.keys() | undone.keys()) - worker.last.delta.keys():
        assert undone.get(path) == latest.get(path)
    if preview.changes:
        await worker.redo()
    assert repo.files() == latest


@settings(max_examples=40, deadline=None)
@given(trees, edits, edits, edits)
def test_undo_loses_nothing_of_the_users_and_redo_restores_every_byte(
    tracked, untracked, by_agent, by_user
):
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(play(Path(folder), tracked, untracked, by_agent, by_user))
