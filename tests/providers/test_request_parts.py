"""What the rules are shown of a request, and that a real shell runs no more than that."""

import random
import shutil
import subprocess

import pytest

from peon_tui.domain.messages import ToolCall
from peon_tui.domain.patterns import covering
from peon_tui.providers.request_parts import (
    command_parts,
    fetch_parts,
    is_routine_edit,
    only_edits_files,
)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "project").mkdir()
    (folder / "sub").mkdir()
    (folder / "a.txt").touch()
    (folder / "out").symlink_to(tmp_path)
    (folder / "sub/a.txt").symlink_to(tmp_path / "elsewhere")
    return folder


@pytest.mark.parametrize(
    ("script", "parts"),
    [
        ("pytest -k 'a or b' tests/*.py", [("pytest", "-k", "a or b", "tests/*.py")]),
        ("pytest 2>&1 | tail -n 5", [("pytest",), ("tail", "-n", "5")]),
        ("a && b >/dev/null || c; d\ne", [("a",), ("b",), ("c",), ("d",), ("e",)]),
        ('git commit -m "Héllo;\n\nworld!"', [("git", "commit", "-m", "Héllo;\n\nworld!")]),
        ('grep --include="*.py" "a\\|b" \'$x\'', [("grep", "--include=*.py", "a\\|b", "$x")]),
        ("cd sub && make", [("cd", "sub"), ("make",)]),
        ("cd . && make", [("make",)]),
        ("printf '%s\\n' a; exit 1", [("printf", "%s\\n", "a"), ("exit", "1")]),
        ("test -f a.txt", [("test", "-f", "a.txt")]),
    ],
)
def test_pipelines_and_lists_are_split(folder, script, parts):
    assert command_parts(script, str(folder)) == tuple(parts)


@pytest.mark.parametrize(
    "script",
    [
        *("a $(b)", "a `b`", 'a "$(b)"', "a $B", "a <(b)", "a ${B:=c}", "a $'b'", "a {b,c}"),
        *("A=1 a", "A=1; a", "export A=1", "printf -v PATH x", "test -v 'a[$(b)]'"),
        *("printf a%n PATH", "printf %d 'path[$(b)]'", "printf %d PATH=1", "print -rv PATH x"),
        *("test -t 'path[$(b)]'", "test -? x", "exit 'path[$(b)]'", "'unset' 'path[$(b)]'"),
        *("wait -np PATH", "jobs -x b", "'export' PATH=x", "cd missing; a", 'cd ""=a; a'),
        *("a > f", "a >> f", "a 2>f", "a &>f", "a < f", "a >&f", "a >/dev/null.txt", "a <<E\nb\nE"),
        *("a &", "(a)", "{ a; }", "! a", "if a; then b; fi", "f() { a; }", "a 'b", "a # b", ""),
        *("a\\\nb", "a\rb", "a\u00a0b", "a \u202eb", "a\0", "mcp:x.y", "a " + "b" * 10_000),
        *("cd; a", "cd ..; a", "cd /; a", "cd -; a", "cd ~; a", "cd out; a", "pushd sub; a"),
    ],
    ids=lambda script: ascii(script[:20]),
)
def test_anything_else_has_no_parts_and_so_asks(folder, script):
    assert command_parts(script, str(folder)) == ()


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("https://Docs.Example.com:8443/a?b#c", "docs.example.com"),
        ("https://example.com@other.test/", None),
        ("https://other.test\\.example.com/", None),
        ("https://example.com/ and https://other.test/", None),
        ("file://example.com/etc/passwd", None),
    ],
)
def test_a_fetch_is_known_by_its_host(url, host):
    assert fetch_parts(url) == (((f"domain:{host}",),) if host else ())


def test_file_commands_are_edits_only_on_ordinary_files_in_the_folder(folder):
    def is_edit(script):
        return only_edits_files(command_parts(script, str(folder)), str(folder))

    edits = ["mkdir -p x/y && touch x/y/z", "mv a.txt b.txt", f"cp a.txt {folder}/b"]
    others = ["touch .envrc", "touch ../x", "touch out/x", "rm -r sub", "rm *", "mv sub new"]
    others += ["cp a.txt sub", "cp -t out a.txt", "touch x; make", "cd sub; touch x", "rm", "rm $A"]
    others += ['touch ""=ls', "rm a.txt", "rm -f a.txt"]
    assert [script for script in edits + others if is_edit(script)] == edits


def test_an_edit_is_routine_only_if_every_reading_of_its_path_is(folder):
    def is_routine(path):
        call = ToolCall(call_id="c", name="Edit", kind="edit", paths=(path,))
        return is_routine_edit(call, str(folder))

    (folder / "sub/deep").mkdir()
    (folder / "deep").symlink_to("sub/deep")
    (folder / ".hooks").symlink_to("sub")
    (folder / ".envrc").symlink_to("a.txt")

    routine = ["a.txt", f"{folder}/new/b", "deep/b", "sub/../b", "routes/$id.tsx"]
    others = [".envrc", f"{folder}/.hooks/pre-commit", "deep/../../b", "~/b", "file:///tmp/b"]
    others += ["sub", "."]
    assert [path for path in routine + others if is_routine(path)] == routine


RULES = ["good *", "tool sub *", "exact one"]
ALLOWED = [
    "good",
    "good a",
    "tool sub",
    "tool sub -x",
    "exact one",
    "'good'",
    'to"ol" sub',
    "cd sub",
]
JOINS = [" && ", " || ", " | ", "; ", "\n", ";", "|", " &&\n", " 2>&1 | ", " >/dev/null; "]
PIECES = [
    *(
        " bad",
        "bad",
        " x",
        " two",
        " *",
        " ?",
        " ~",
        " [a]",
        " -",
        "=",
        " A=1",
        " 1",
        "2",
        "é",
        "^",
    ),
    *("'", '"', "''", '""', "\\", "\\\n", "\\ ", " ", "\t", "\n", "\r", "\v", "#", " #", "!", "$"),
    *(";", "&", "|", "&&", "|&", ";;", "(", ")", "{", "}", ",", "<", ">", ">f", " >&f", " &>f"),
    *(" 2>&1", " >/dev/null", " </dev/null", " >&2", "<<", " <<<x", "$(bad)", "`bad`", "<(bad)"),
    *(" '; bad'", ' "; bad"', ' "$(bad)"', ' "\\"; bad"', " '\\'", ' "\\\\"', " $'\\''", ' "a\nb"'),
    *("; bad", "\nbad", "; tool other", "; cd ..", "; cd out", " ${A:-$(bad)}", "time ", "eval "),
]
SHELLS = {shell: path for shell in ("bash", "sh", "zsh") if (path := shutil.which(shell))}


def generated_line(chance):
    line = chance.choice(ALLOWED)
    for _ in range(chance.randrange(3)):
        line += chance.choice(JOINS) + chance.choice(ALLOWED)
    for _ in range(chance.randint(1, 3)):
        place = chance.choice([len(line), chance.randint(0, len(line))])
        line = line[:place] + chance.choice(PIECES) + line[place:]
    return line


@pytest.mark.parametrize("shell", list(SHELLS))
def test_whatever_a_rule_allows_runs_nothing_outside_it(folder, tmp_path, shell, count=2500):
    (programs := tmp_path / "bin").mkdir()
    (log := tmp_path / "log").touch()
    for name in ("good", "tool", "exact", "bad"):
        (programs / name).write_text(
            f'#!/bin/sh\nprintf "%s\\0" "$PWD\x1f{name}\x1f$#\x1f$1" >> "{log}"\n'
        )
        (programs / name).chmod(0o755)
    files = set(tmp_path.rglob("*"))
    chance, env = random.Random(shell), {"PATH": str(programs), "HOME": str(tmp_path)}
    lines = sorted({generated_line(chance) for _ in range(count)})
    allowed = [line for line in lines if covering(RULES, command_parts(line, str(folder)))]
    ran = set()

    for line in allowed:
        log.write_text("")
        command = [SHELLS[shell], "-c", line]
        done = subprocess.run(command, cwd=folder, env=env, input=b"", capture_output=True)

        assert b"not found" not in done.stderr, line
        for record in log.read_text().split("\0")[:-1]:
            where, name, arguments, first = record.split("\x1f")
            is_exact = (name, arguments, first, where) == ("exact", "1", "one", str(folder))
            assert name == "good" or (name, first) == ("tool", "sub") or is_exact, line
            assert where in (str(folder), str(folder / "sub")), line
            ran.add(name)

    assert set(tmp_path.rglob("*")) == files
    assert ran == {"good", "tool", "exact"}
    assert count / 50 < len(allowed) < len(lines) / 2
