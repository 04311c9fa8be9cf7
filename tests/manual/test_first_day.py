"""The walk-through's shell steps, run as they are written, with the scripted agent."""

import os
import shlex
import shutil
import subprocess

from tests.cli.conftest import PEON
from tests.git.repos import Repo
from tests.manual.pages import ROOT, blocks

PAGE = ROOT / "docs/first-day.md"
MAKE = shutil.which("make")
TASKS = {
    "Fix the flaky retry": "retry.txt",
    "Add rate limiting": "limits.txt",
    "Document the API": "api.txt",
    "Upgrade pydantic": "pydantic.txt",
}
"""Each prompt, and the file that the scripted agent writes for it."""


def test_the_walk_through_lands_each_task_after_its_check(project, tmp_path):
    repo, checked, programs = Repo(project), tmp_path / "checked", tmp_path / "programs"
    [settings] = blocks(PAGE, "toml")
    makefile = f"deps:\n\ttrue\ntest:\n\techo *.txt >> {checked}\n"
    repo.commit({".peon.toml": settings, "Makefile": makefile})
    programs.mkdir()
    (programs / "make").symlink_to(MAKE)
    (programs / "peon").write_text(f'#!/bin/sh\nexec {shlex.join(PEON)} "$@"\n')
    (programs / "peon").chmod(0o755)
    script = "".join(blocks(PAGE, "sh"))
    for prompt, file in TASKS.items():
        script = script.replace(f'"{prompt}"', f'"write {file} done"')

    done = subprocess.run(
        ["bash", "-exc", script],
        cwd=project,
        env={**os.environ, "PATH": f"{programs}{os.pathsep}{os.environ['PATH']}"},
        input="",
        capture_output=True,
        text=True,
    )

    assert done.returncode == 0, done.stderr
    assert "+++ b/retry.txt" in done.stdout
    assert "Ready to land" in done.stdout
    files = list(TASKS.values())
    assert {path.name for path in project.glob("*.txt")} == set(files)
    seen = [set(line.split()) for line in checked.read_text().splitlines()]
    assert all(set(files[:count]) in seen for count in range(1, len(files) + 1))
    assert repo.git("status", "--porcelain") == ""
    assert len(repo.git("worktree", "list").splitlines()) == 1
