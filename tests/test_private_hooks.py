"""Every private name of a library that peon relies on. Each library here has an upper bound.

A test fails when the library drops or renames one, and when peon starts to use another.
"""

import ast
import importlib
import inspect
import re
import sys
import tomllib
from functools import cache
from pathlib import Path

import pytest

import peon_tui

PACKAGE = Path(peon_tui.__file__).parent

IMPORTED = {
    "textual._ansi_sequences.ANSI_SEQUENCES_KEYS",
    "textual._compositor.ChopsUpdate",
    "textual._compositor.LayoutUpdate",
    "textual._keyboard_protocol.FUNCTIONAL_KEYS",
    "textual._keyboard_protocol.MODIFIER_FUNCTIONAL_KEYS",
    "textual._xterm_parser.XTermParser",
    "textual.keys._character_to_key",
}
INHERITED = {
    "textual.driver.Driver._app",
    "textual.driver.Driver._loop",
    "textual.driver.Driver._mouse",
    "textual.drivers.linux_driver.LinuxDriver._get_terminal_size",
}
REACHED_INTO = {
    "textual.app.App._batch_count",
    "textual.app.App._display",
    "textual.app.App._driver",
    "textual.app.App._sync_available",
    "textual.screen.Screen._compositor",
    "textual.widget.Widget._repaint_required",
}


def is_private(name):
    return name.startswith("_") and not name.startswith("__")


def is_library(module):
    return module.partition(".")[0] not in {"peon_tui", *sys.stdlib_module_names}


@cache
def modules():
    """The syntax tree of each of peon's modules, by its name."""
    files = {file.relative_to(PACKAGE.parent): file for file in PACKAGE.rglob("*.py")}
    return {
        ".".join(name.with_suffix("").parts): ast.parse(file.read_bytes())
        for name, file in files.items()
    }


def nodes(kind):
    return (node for tree in modules().values() for node in ast.walk(tree) if type(node) is kind)


@cache
def defined_by(cls):
    """The private methods and attributes in a library class's own source."""
    source = inspect.getsource(cls)
    return set(re.findall(r"(?:def |self\.(?=\w+\s*(?::[^=\n]+)?= ))(_[a-z]\w*)", source))


def used_by(class_node):
    for node in ast.walk(class_node):
        match node:
            case ast.Attribute(value=ast.Name(id="self"), attr=name):
                yield name
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name):
                yield name


def test_the_private_names_that_peon_imports_are_the_known_ones():
    names = {f"{node.module}.{a.name}" for node in nodes(ast.ImportFrom) for a in node.names}
    names |= {alias.name for node in nodes(ast.Import) for alias in node.names}

    assert {n for n in names if is_library(n) and any(map(is_private, n.split(".")))} == IMPORTED
    for module, _, name in (name.rpartition(".") for name in IMPORTED):
        assert hasattr(importlib.import_module(module), name)


def test_the_private_names_that_peon_shares_with_a_base_class_are_the_known_ones():
    """This also finds a name of peon's own that a library has come to use."""
    shared = {}
    for module, tree in modules().items():
        for node in tree.body:
            if isinstance(node, ast.ClassDef) and node.bases:
                bases = getattr(importlib.import_module(module), node.name).__mro__
                for base in (base for base in bases if is_library(base.__module__)):
                    for name in defined_by(base).intersection(used_by(node)):
                        shared[node.name, name] = f"{base.__module__}.{base.__name__}.{name}"

    assert set(shared.values()) == INHERITED, shared


def test_the_private_attributes_that_peon_reads_from_other_objects_are_the_known_ones():
    own = {node.name for kind in (ast.FunctionDef, ast.AsyncFunctionDef) for node in nodes(kind)}
    own |= {"_replace", "_asdict", "_exit"}  # public, in the standard library
    reached = set()
    for node in nodes(ast.Attribute):
        if ast.unparse(node.value) not in ("self", "cls", "other") and is_private(node.attr):
            reached.add(node.attr)

    assert reached - own == {name.rpartition(".")[2] for name in REACHED_INTO}
    for module, cls, name in (name.rsplit(".", 2) for name in REACHED_INTO):
        assert name in defined_by(getattr(importlib.import_module(module), cls))


@pytest.mark.parametrize(
    "library", sorted({name.partition(".")[0] for name in IMPORTED | INHERITED | REACHED_INTO})
)
def test_a_library_with_a_private_hook_is_held_to_one_minor_version(library):
    project = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text())["project"]
    [bounds] = [line for line in project["dependencies"] if line.startswith(f"{library}>")]
    major, minor, limit = re.fullmatch(r".*>=(\d+)\.(\d+).*,<(.*)", bounds).groups()

    assert limit == f"{major}.{int(minor) + 1}"
