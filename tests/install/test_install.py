"""peon, installed as users install it, outside the checkout. `make test-install` runs this.

INSTALL_PYTHON names the interpreter to install for. The git URL installs what is committed.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.cli.terminal import Terminal, with_endless_hold
from tests.keyboard import sequence_of
from tests.world import link_tools, living_in

CHECKOUT = Path(__file__).parents[2]
PYTHON = os.environ.get("INSTALL_PYTHON", sys.executable)
UV, PIPX = (Path(sys.executable).with_name(name) for name in ("uv", "pipx"))


def run(*command, cwd=None, **env):
    done = subprocess.run(
        command, cwd=cwd, env={**os.environ, **env}, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def with_pip(source, folder):
    run(PYTHON, "-m", "venv", folder)
    run(folder / "bin/pip", "install", source)


def with_pipx(source, folder):
    places = {"PIPX_HOME": folder, "PIPX_BIN_DIR": folder / "bin", "PIPX_MAN_DIR": folder / "man"}
    run(PIPX, "install", "--python", PYTHON, source, **places)


def with_uv_tool(source, folder, *flags):
    places = {"UV_TOOL_DIR": folder / "tools", "UV_TOOL_BIN_DIR": folder / "bin"}
    run(UV, "tool", "install", "--compile-bytecode", "--python", PYTHON, *flags, source, **places)


def with_the_oldest_dependencies(source, folder):
    """Not for INSTALL_PYTHON: an old pydantic has no build for a Python that came after it."""
    run(UV, "venv", "--python", sys.executable, folder)
    oldest = ["--resolution=lowest-direct", "--requirement", CHECKOUT / "pyproject.toml"]
    run(UV, "pip", "install", "--compile-bytecode", "--python", folder, *oldest, source)


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so that both are checked."""
    folder = tmp_path_factory.mktemp("dist")
    run(UV, "build", "--python", sys.executable, "--out-dir", folder, CHECKOUT)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize(
    ("install", "source"),
    [
        *[
            (way, source)
            for way in (with_pip, with_pipx, with_uv_tool)
            for source in ("wheel", "git")
        ],
        (with_the_oldest_dependencies, "wheel"),
    ],
)
def test_the_demo_and_a_real_agent_work(install, source, wheel, tmp_path):
    install(wheel if source == "wheel" else f"git+{CHECKOUT.as_uri()}", tmp_path / "peon")
    peon = tmp_path / "peon/bin/peon"

    sandbox = [sys.executable, "-m", "tests.agents.sandbox", tmp_path / "sandbox", "--"]
    turn = ["sh", "-c", '"$0" trust >&2 && "$0" run --agent claude "say Installed"', peon]
    assert run("tests/agents/offline", *sandbox, *turn, cwd=CHECKOUT) == "Installed\n"

    with (
        living_in(tmp_path / "home", link_tools(tmp_path / "tools")) as home,
        Terminal([*with_endless_hold(peon), "demo"], home, size=(120, 40)) as terminal,
    ):
        terminal.until("One of the tests fails")
        terminal.type("\x03/mode full\r")
        terminal.until("· full")
        terminal.type("Fix the failing test\r")
        terminal.until("Done in")
        assert "bill" in terminal.text
        terminal.type(sequence_of("pageup") * 8 + "Still typing")
        terminal.until("❯ Still typing")
