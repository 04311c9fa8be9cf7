"""Finds the changes that a thread made to its own tests, or to the check that runs them.

It goes by the names and spellings of common test runners, so it can miss a change. It errs toward
pointing one out: a renamed test counts as removed.
"""

import configparser
import json
import posixpath
import re
import shlex
import tomllib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from peon_tui.domain.checks import CheckEdit, EditKind
from peon_tui.domain.safe_text import storable

MOST_EDITS = 50

_TEST_FILE = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata)/|(^|/)(test_[^/]*|tests?\.\w+)$"
    r"|[._-](test|spec)\.\w+$|[a-z](Tests?|Spec)\.\w+$"
)
_RUNNER_FILE = re.compile(
    r"(^|/)(\.peon\.toml|conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|\.?mypy\.ini"
    r"|\.?ruff\.toml|\.coveragerc|\.rspec|\.mocharc\.\w+|phpunit\.xml(\.dist)?|nextest\.toml"
    r"|(jest|vitest|playwright|cypress|eslint)\.config\.\w+)$"
)
_SHARED_SETTINGS = ("package.json", "pyproject.toml", "setup.cfg")
_TOOLS = ("pytest", "tox", "coverage", "mypy", "pyright", "ruff", "poe", "pylint", "flake8")
_TASK_FILES = {
    "make": ("Makefile", "makefile", "GNUmakefile"),
    "just": ("justfile", "Justfile"),
    "rake": ("Rakefile",),
    "task": ("Taskfile.yml", "Taskfile.yaml"),
}
_BEFORE_A_PROGRAM = re.compile(r"[;&|(]+|\w+=.*|\.|source|exec|run|-f|-c|--config")
_INTERPRETER = re.compile(r"(.*/)?((ba|z|da)?sh|python[\d.]*|node|ruby|perl|php|tsx|bun)")
_TEST = re.compile(
    r"^[ \t]*(?:(?:async )?def (test\w*)|func (Test\w+)"
    r"|[xf]?(?:it|test|specify)(?:\.\w+)*[( ]\s*['\"`]([^'\"`\n]+)"
    r"|(?:#\[(?:\w+::)?test\]|@Test\b|\[(?:Fact|Test)\])[^{;]{0,300}?\b(\w+)\(\)"
    r")",
    re.MULTILINE,
)
_SKIP = re.compile(
    r"\bmark\.(?:skip|xfail)|\bpytest\.(?:skip|xfail|importorskip)|@(?:unittest\.)?skip"
    r"|\b[sS]kipTest\b|\bexpectedFailure\b|__test__ *= *False|\bt\.Skip|#\[ignore|@Disabled|@Ignore"
    r"|\b(?:it|test|describe)\.(?:skip|only|todo|failing)|^[ \t]*[xf](?:it|test|describe)[( ]",
    re.MULTILINE,
)
_ASSERTION = re.compile(
    r"^(?![ \t]*(?:#|//)).*?\b(?:assert|expect\(|pytest\.raises|t\.(?:Error|Fatal))", re.MULTILINE
)


@dataclass(frozen=True)
class EditedFile:
    """A file before and after a thread's work. Where it does not exist, its text is empty."""

    old_path: str
    path: str
    old: str
    new: str


def may_judge(path: str, command: str) -> bool:
    """Say whether a file may be a test or a part of the check, and so is worth reading."""
    settings = posixpath.basename(path) in _SHARED_SETTINGS
    return settings or _holds_tests(path) or _is_part_of_check(path, command)


def check_edits(files: Sequence[EditedFile], command: str) -> tuple[CheckEdit, ...]:
    """List the edits, with those that may weaken the check first. New tests are not listed."""
    moved: Counter[str] = Counter()
    for file in files:
        moved += _tests(file.path, file.new) - _tests(file.old_path, file.old)
    found = ((file, _kind_of(file, command, moved)) for file in files)
    edits = [CheckEdit(path=storable(file.old_path), kind=kind) for file, kind in found if kind]
    return tuple(sorted(edits, key=lambda edit: (not edit.weakens, edit.path))[:MOST_EDITS])


def _kind_of(file: EditedFile, command: str, moved: Counter[str]) -> EditKind | None:
    if any(_is_part_of_check(path, command) for path in (file.old_path, file.path)):
        return "check changed"
    if (name := posixpath.basename(file.path)) in _SHARED_SETTINGS:
        return "check changed" if _settings(name, file.old) != _settings(name, file.new) else None
    if not (file.old and _holds_tests(file.old_path)):
        return None
    gone = _tests(file.old_path, file.old) - _tests(file.path, file.new)
    if gone - moved:
        return "tests removed"
    if len(_SKIP.findall(file.new)) > len(_SKIP.findall(file.old)):
        return "tests skipped"
    if not _TEST_FILE.search(file.old_path):
        return None
    if not gone and len(_ASSERTION.findall(file.new)) < len(_ASSERTION.findall(file.old)):
        return "assertions removed"
    return "tests changed" if set(file.old.splitlines()) - set(file.new.splitlines()) else None


def _holds_tests(path: str) -> bool:
    # Rust keeps unit tests in the file that they test.
    return bool(_TEST_FILE.search(path)) or path.endswith(".rs")


def _tests(path: str, text: str) -> Counter[str]:
    return Counter(map("".join, _TEST.findall(text)) if _holds_tests(path) else ())


def _is_part_of_check(path: str, command: str) -> bool:
    named = (path == name or path.endswith(f"/{name}") for name in _programs(command))
    return bool(_RUNNER_FILE.search(path)) or any(named)


def _programs(command: str) -> Iterator[str]:
    """Name the scripts and task files that a command runs, and not the files that they examine."""
    lexer = shlex.shlex(command.replace("\n", ";"), posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        words = list(lexer)
    except ValueError:
        words = command.split()
    for word in words:
        yield from _TASK_FILES.get(word, ())
    for before, word in pairwise([";", *(w for w in words if not re.fullmatch("-[euxBOI]+", w))]):
        if _BEFORE_A_PROGRAM.fullmatch(before) or _INTERPRETER.fullmatch(before):
            yield posixpath.normpath(word)


def _settings(name: str, text: str) -> object:
    """Pick what concerns the check out of a file that also lists such things as dependencies."""
    tables: dict[str, Any]
    try:
        if name == "package.json":
            tables = json.loads(text or "{}")
            return [tables.get(key) for key in ("scripts", "jest", "mocha", "ava")]
        if name == "pyproject.toml":
            tables = tomllib.loads(text).get("tool", {})
            return [tables.get(tool) for tool in _TOOLS]
        (parser := configparser.RawConfigParser()).read_string(text)
    except (ValueError, AttributeError, configparser.Error):
        return text
    return {key: dict(parser[key]) for key in parser if any(tool in key for tool in _TOOLS)}
