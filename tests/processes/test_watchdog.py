"""The watchdog, when the program that it watches is killed with more and more of its files gone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from tests.cli.conftest import eventually, is_gone

PROGRAM = """
import os, subprocess, sys
from peon_tui.processes.watchdog import ProcessTree

sys.executable = sys.argv[1]
tree = ProcessTree()
ProcessTree()  # one whose leader is not known yet
leader = subprocess.Popen(
    ["sh", "-c", 'trap "" TERM; exec sleep 300'], start_new_session=True, env={"PATH": os.defpath}
)
tree.set_leader(leader.pid)
stray = subprocess.Popen(["sleep", "300"], start_new_session=True, env=tree.environment)
print(leader.pid, stray.pid, flush=True)
input()
"""


@pytest.mark.parametrize("gone", ["nothing", "environment", "python"])
def test_a_killed_program_leaves_no_process(tmp_path, gone):
    (environment := tmp_path / "environment").mkdir()
    (temporary := tmp_path / "temporary").mkdir()
    ignored = shutil.ignore_patterns("tests", "__pycache__")
    shutil.copytree(Path(psutil.__file__).parent, environment / "psutil", ignore=ignored)
    (python := tmp_path / "python").write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)
    (environment / "python").symlink_to(python)
    with subprocess.Popen(
        [sys.executable, "-c", PROGRAM, environment / "python"],
        env={**os.environ, "PYTHONPATH": str(environment), "TMPDIR": str(temporary)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
    ) as program:
        leader, stray = map(int, program.stdout.readline().split())
        family = [child.pid for child in psutil.Process(program.pid).children()]
        if gone != "nothing":
            shutil.rmtree(environment)
        if gone == "python":
            python.unlink()
            os.kill(stray, 9)  # only the sweeper can find it
        program.kill()

    assert {leader, stray} < set(family)
    eventually(lambda: all(map(is_gone, family)))
    assert not any(temporary.iterdir())


def test_a_variable_of_the_users_is_not_taken_for_a_tree():
    program = "from peon_tui.processes.watchdog import load_sweeper; load_sweeper(); input('\\n')"
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, start_new_session=True) as bystander:
        with subprocess.Popen(
            [sys.executable, "-c", program],
            env={**os.environ, "live": str(bystander.pid)},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        ) as process:
            process.stdout.readline()
            [watchdog] = psutil.Process(process.pid).children()
            process.kill()
        eventually(lambda: is_gone(watchdog.pid))

    assert bystander.returncode == 0
