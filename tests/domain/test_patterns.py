import shlex

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.domain.patterns import checked_rule, covering, suggested


def parts(line):
    return [tuple(shlex.split(command)) for command in line.split(";")]


@pytest.mark.parametrize(
    ("rule", "allowed", "asked"),
    [
        ("pytest *", ["pytest", "pytest -x a", "cd sub; pytest"], ["pytest2", "./pytest", "cd a"]),
        ("git diff *", ["git diff a; git diff b"], ["git", "git difftool", "git diff; rm a"]),
        ("rm -r build", ["rm -r build"], ["rm -r build src", "cd sub; rm -r build"]),
        ("mcp:shop.*", ["mcp:shop.order"], ["mcp:shopping.order", "shop.order"]),
        ("mcp:shop.list", ["mcp:shop.list"], ["mcp:shop.list_and_delete"]),
        ("domain:a.test", ["domain:a.test"], ["domain:b.a.test", "domain:a.test.b.test"]),
        ("domain:*.a.test", ["domain:b.a.test"], ["domain:ba.test", "./run.a.test"]),
        ("run exactly: rm *", [], ["rm a", "run exactly: rm a"]),
    ],
)
def test_a_pattern_matches_whole_words_in_every_part(rule, allowed, asked):
    assert [line for line in allowed + asked if covering([rule], parts(line))] == allowed


@pytest.mark.parametrize(
    ("line", "rules"),
    [
        ("pytest -x tests; tail -n 5; pytest", ("pytest *", "tail *")),
        ("cd web; npm run build -- --watch", ("npm run build *",)),
        ("git commit -m Done", ("git commit *",)),
        ("uv run pytest -q", ("uv run pytest *",)),
        ("gh pr view 4; pip install a", ("gh pr view *", "pip install *")),
        ("mcp:shop.order", ("mcp:shop.order",)),
    ],
)
def test_a_suggestion_names_what_the_command_does(line, rules):
    assert suggested(parts(line)) == rules


@pytest.mark.parametrize(
    "line",
    [
        *("bash x.sh", "/bin/sh -c a", "python3.12 -m pytest", ".venv/bin/python a", "node a.js"),
        *("sudo make", "env a", "xargs a", "timeout 5 a", "find .", "npx a", "uv run python a"),
        *("rm a", "/bin/RM a", "git rm a", "git clean -n", "git branch -D a", "mkfs.ext4 a"),
        *("tee a", "mv a b", "git branch", "make", ". env.sh"),
        *("git -C a status", "git", "git push", "docker run a", "npm exec a", "pytest; rm a"),
    ],
)
def test_no_prefix_is_suggested_for_what_can_run_or_remove_anything(line):
    assert suggested(parts(line)) == ()


def test_a_rule_has_one_spelling():
    assert checked_rule('  "git"   commit  *\n') == "git commit *"
    assert checked_rule("domain:Example.COM") == "domain:example.com"


@pytest.mark.parametrize(
    "text",
    [
        "",
        "*",
        "py*",
        "a * b",
        "a && b",
        "a $B",
        "A=1 a",
        "a 'b",
        "a\nb",
        "mcp:*",
        "domain:*",
        "cd *",
    ],
)
def test_what_is_not_a_rule_is_refused(text):
    with pytest.raises(PeonError, match="rule"):
        checked_rule(text)
