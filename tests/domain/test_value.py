import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

from peon_tui.domain.state import Settings, Setup

SETUP = Setup(project="/project", cwd="/project", agent="fake")
MISTAKES = [
    'Settings(mdoe="plan")',
    'Settings(mode="bogus")',
    'SETUP.but(mdoe="plan")',
    'SETUP.but(mode="bogus")',
    "SETUP.but(title=None)",
]


def test_but_changes_only_the_named_fields_of_a_copy():
    assert dict(SETUP.but(mode="plan")) == dict(SETUP) | {"mode": "plan"}
    assert SETUP.mode == "ask"


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_wrong_name_or_value_is_refused(mistake):
    with pytest.raises(ValidationError):
        eval(mistake, {"Settings": Settings, "SETUP": SETUP})


def test_mypy_finds_each_mistake_and_nothing_else(tmp_path):
    sound = [
        "from peon_tui.domain.state import Settings, Thread",
        "SETUP: Thread",
        'SETUP.but(mode="plan", turn=None).turns + 1',
    ]
    (program := tmp_path / "program.py").write_text("\n".join(sound + MISTAKES))
    command = [sys.executable, "-m", "mypy", f"--cache-dir={tmp_path}", "--no-error-summary"]
    command += ["--follow-imports=silent", program]

    checked = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)

    lines = {int(line.split(":")[1]) for line in checked.stdout.splitlines() if ": error: " in line}
    assert lines == {len(sound) + 1 + n for n in range(len(MISTAKES))}, checked


def test_no_plugin_of_pydantics_is_looked_for(tmp_path):
    (about := tmp_path / "plugin-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: plugin\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[pydantic]\nplugin = plugin:plugin\n")
    (tmp_path / "plugin.py").write_text("raise SystemExit(7)")

    def status_with(base):
        program = f"{base} as Base\nclass Model(Base): pass\nModel()"
        return subprocess.run([sys.executable, "-c", program], cwd=tmp_path).returncode

    assert status_with("from pydantic import BaseModel") == 7
    assert status_with("from peon_tui.domain.value import Value") == 0
