"""Every example in the manual is run by a test, or is listed here with the reason why not."""

import importlib
import json
import re
import shlex
import subprocess

import pytest

from tests.manual.pages import EXAMPLES, ROOT, Example, example

MODULES = [*ROOT.glob("tests/manual/test_*.py"), ROOT / "tests/agents/test_manual.py"]
MAKE_COMMANDS = {
    example("testing", "make check"): "It would run this suite, and the linters, inside itself.",
    example("testing", "make test-matrix"): "It downloads a Python and a git, for this suite.",
    example("testing", "tests.delays"): "It would run a part of this suite inside itself.",
    example("performance", "make bench"): "It takes minutes, and needs a quiet machine.",
}
SANDBOX_INSTALL = example("sandbox", "npm install")
NOT_RUN = MAKE_COMMANDS | {
    SANDBOX_INSTALL: "It needs root and the network, and changes the machine.",
    example("terminals", "apt-get install"): "The same.",
    example("architecture", "──▶"): "It is a diagram.",
}


def given_to_tests():
    for file in MODULES:
        name = ".".join(file.relative_to(ROOT).with_suffix("").parts)
        for test_name, test in vars(importlib.import_module(name)).items():
            for mark in getattr(test, "pytestmark", ()) if test_name.startswith("test_") else ():
                if mark.name == "parametrize" and mark.args[0] == "example":
                    yield from (each for each in mark.args[1] if isinstance(each, Example))


def test_every_example_is_run():
    left_out = set(EXAMPLES) - set(given_to_tests())
    assert sorted(map(str, left_out - NOT_RUN.keys())) == [], "Give each to a test, with `runs`."
    assert left_out == NOT_RUN.keys()


@pytest.mark.parametrize("commands", MAKE_COMMANDS, ids=str)
def test_make_knows_the_targets_and_the_files_exist(commands):
    dry_run = commands.text.replace("make ", "make --dry-run ")
    subprocess.run(["sh", "-ec", dry_run], cwd=ROOT, check=True, capture_output=True)
    assert all((ROOT / path).exists() for path in re.findall(r"tests/[\w/.]+", commands.text))


def test_the_sandboxs_packages_are_those_that_it_is_tested_with():
    npm, apt = (shlex.split(line, comments=True) for line in SANDBOX_INSTALL.text.splitlines())
    assert npm[-1] in json.loads((ROOT / "tests/agents/package.json").read_text())["dependencies"]
    installed_by_ci = re.findall(r"\w:([\w-]+)", (ROOT / ".ci/run").read_text())
    assert set(apt[apt.index("install") + 1 :]) <= set(installed_by_ci)
