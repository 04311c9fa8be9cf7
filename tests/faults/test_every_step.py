"""Each operation is stopped at every step by every fault. A retry must equal one whole run."""

import contextlib
import json
import re
import shutil
import sqlite3

import pytest

from peon_tui.store.database import FILE_NAME
from tests.faults import scenes
from tests.faults.stopping import FAULTS, points_of, repeat, stop_at, with_core
from tests.git.repos import Repo

# The points that each must have, beside its steps and its end.
MIDWAY = {
    scenes.undo: {"write"},
    scenes.redo: {"write"},
    scenes.revert: {"write"},
    scenes.rewind: {"write"},
    scenes.fast_forward: {"git", "trash"},
    scenes.merge_commit: {"git", "trash"},
    scenes.keep: {"write", "trash"},
    scenes.delete: {"trash"},
    scenes.add_worktree: {"git", "write"},
    scenes.move_to_branch: {"git", "write", "trash"},
    scenes.commit_own_work: {"trash"},
    scenes.remove_worktree: {"trash"},
}


def log_of(data):
    """Every event, without its time, and with threads numbered in the order of their making."""
    with contextlib.closing(sqlite3.connect(data / FILE_NAME)) as db:
        rows = db.execute("SELECT thread_id, data FROM events ORDER BY position").fetchall()
    text = "\n".join(json.dumps(json.loads(event) | {"at": 0}) for _, event in rows)
    for number, id in enumerate(dict.fromkeys(id for id, _ in rows)):
        text = text.replace(id, f"thread {number}")
    return text.splitlines()


def state_of(project, data):
    def names(folder):
        return sorted(str(path.relative_to(folder)) for path in folder.rglob("*"))

    repo = Repo(project)
    checkpoint_refs = [p for p in data.glob("checkpoints/*/refs/**/*") if p.is_file()]
    return {
        "files": repo.files(),
        "folders": [name for name in names(project) if not name.startswith(".git")],
        "index": repo.git("ls-files", "--stage"),
        "refs": repo.git("show-ref", "--head"),
        "left in .git": [n for n in names(project / ".git") if re.search(r"\.lock|MERGE_HEAD", n)],
        "worktree records": sorted(p.name for p in project.glob(".git/worktrees/*")),
        "worktree files": Repo(data / "worktrees").files(),
        "worktrees": sorted(p.name for p in data.glob("worktrees/*/*")),
        "history": sorted(re.sub(r"\d", "", p.parent.name) + p.name for p in checkpoint_refs),
        "log": log_of(data),
    }


@pytest.mark.timeout(600)
@pytest.mark.parametrize("scene", MIDWAY, ids=lambda scene: scene.__name__)
def test_a_retry_gives_the_result_of_one_whole_run(scene, config, project, tmp_path, monkeypatch):
    for variable in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(variable, "2026-01-01T00:00:00Z")
    shutil.rmtree(project / ".git/hooks")
    data, repo = config.paths.data, scenes.fill(project)
    repo.git("repack", "-adq")

    async def prepare(core):
        await core.projects.trust(str(project))
        return await scene(core, project)

    command = with_core(config, prepare)
    saved = {
        path: shutil.copytree(path, tmp_path / f"saved-{path.name}") for path in (project, data)
    }
    before = state_of(project, data)
    points = points_of(config, command)
    whole = state_of(project, data)
    assert whole != before
    assert {point.split()[0] for point in points} == {"step", "end", *MIDWAY[scene]}

    for point in points:
        # After the last step nothing needs room, or waits in a way that a signal could cut short.
        for fault in ("kill",) if point.startswith("end") else FAULTS:
            for path, copy in saved.items():
                shutil.rmtree(path)
                shutil.copytree(copy, path)
            print(fault, "at", point)
            if stop_at(config, command, point, fault) != 0:
                repeat(config, command)
            assert state_of(project, data) == whole, f"{fault} at {point}"
