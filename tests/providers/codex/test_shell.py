import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from peon_tui.providers.codex.shell import only_reads, script_of


@given(st.text("ab '\"\\$`!\n;é"))
def test_the_script_comes_out_of_its_shell_unchanged(script):
    assert script_of(shlex.join(["/bin/zsh", "-lc", script])) == script


def test_codexs_way_of_quoting():
    command = r"""/bin/bash -lc "echo 'a' \"b\\n\" "'$HOME'"""
    assert script_of(command) == r"""echo 'a' "b\n" $HOME"""


@pytest.mark.parametrize(
    "command", ["./bin/bash -lc ls", "/tmp/bin/sh -c ls", "/bin/bash -lc ls more", "echo 'open"]
)
def test_any_other_wrapping_stays_in_sight(command):
    assert script_of(command) == command


@pytest.mark.parametrize(
    "script",
    [
        "ls",
        "pwd && ls -la src",
        "nl -ba a.py | sed -n '10,$p'",
        "rg -n \"a|b; c\" --glob '*.py' | head -n 5",
        "grep -r 'x > $(y)' .",
    ],
)
def test_reads(script):
    assert only_reads(script)


@pytest.mark.parametrize(
    "script",
    [
        "",
        "cat a > b",
        "cat a | tee b",
        "cat a; touch b",
        "cat a & touch b",
        "cat a\ntouch b",
        "cat $(touch b)",
        'cat "`touch b`"',
        "cat <(touch b)",
        "cat \\'; touch b; \\'",
        "./cat a",
        "PATH=. cat a",
        "rg x *",
        "rg --pre ./run x",
        "rg '--pre'=./run x",
        "rg -nz x",
        "sed -i s/a/b/ c",
        "sed -n 1p -i a",
        "sed -n '1w b' a",
        "a" * 50_000 + "$",
    ],
    ids=lambda script: script[:30],
)
def test_what_may_change_something(script):
    assert not only_reads(script)
