import pytest

from peon_tui.domain.rules.check_edits import EditedFile, check_edits

ONE = "def test_one():\n    assert one() == 1\n    assert one() > 0\n"
TWO = "def test_two():\n    assert two() == 2\n"
JS = "it('adds', () => {\n  expect(add()).toBe(1)\n})\n"
RUST = "fn add() {}\n#[test]\nfn adds() {}\n"
PYTEST = "[tool.pytest.ini_options]\naddopts = '-q'\n"


def kinds(*files, command="pytest"):
    edited = [EditedFile(path, path, old, new) for path, old, new in files]
    return [edit.kind for edit in check_edits(edited, command)]


@pytest.mark.parametrize(
    ("path", "old", "new", "kind"),
    [
        ("tests/test_a.py", ONE + TWO, ONE, "tests removed"),
        ("tests/test_a.py", ONE, "", "tests removed"),
        ("test_a.py", TWO, "# " + TWO, "tests removed"),
        ("test_a.py", ONE, "@pytest.mark.skip\n" + ONE, "tests skipped"),
        ("test_a.py", ONE, ONE.replace("assert one() > 0", "# assert 0"), "assertions removed"),
        ("test_a.py", ONE, ONE.replace("== 1", "== 2"), "tests changed"),
        ("test_a.py", ONE, ONE + TWO, None),
        ("test_a.py", "", ONE, None),
        ("src/a.test.ts", JS, JS.replace("it(", "it.only("), "tests skipped"),
        ("src/a.spec.js", JS, JS.replace("it(", "xit("), "tests skipped"),
        ("a_test.go", "func TestA(t *T) {}\n", "", "tests removed"),
        ("src/lib.rs", RUST, "fn add() {}\n", "tests removed"),
        ("src/lib.rs", RUST, RUST.replace("]\n", "]\n#[ignore]\n"), "tests skipped"),
        ("src/lib.rs", RUST, RUST.replace("fn add()", "fn sum()"), None),
        ("src/contest.py", ONE, "", None),
        ("tests/conftest.py", "", "collect_ignore = ['test_a.py']\n", "check changed"),
        (".peon.toml", "check = 'pytest'", "check = 'true'", "check changed"),
        ("pyproject.toml", PYTEST, PYTEST.replace("-q", "-k nothing"), "check changed"),
        ("pyproject.toml", PYTEST, PYTEST + "[project]\ndependencies = ['rich']\n", None),
        ("pyproject.toml", PYTEST, "[broken", "check changed"),
        ("package.json", '{"scripts": {"test": "jest"}}', '{"scripts": {}}', "check changed"),
        ("package.json", '{"version": "1"}', '{"version": "2"}', None),
        ("setup.cfg", "[metadata]\n", "[metadata]\n[tool:pytest]\naddopts=-kx\n", "check changed"),
    ],
)
def test_what_a_change_to_one_file_does_to_the_check(path, old, new, kind):
    assert kinds((path, old, new)) == ([kind] if kind else [])


@pytest.mark.parametrize(
    ("command", "path", "counts"),
    [
        ("./scripts/check.sh --all", "scripts/check.sh", True),
        ("ruff check && CI=1 bash -e ci.sh", "ci.sh", True),
        ("uv run python verify.py", "verify.py", True),
        ("make test", "Makefile", True),
        ("pytest", "Makefile", False),
        ("python -m py_compile app.py", "app.py", False),
        ("grep -q 'unclosed answer.txt", "answer.txt", False),
    ],
)
def test_a_script_that_the_check_runs_is_part_of_it_unlike_a_file_it_reads(command, path, counts):
    assert kinds((path, "old", "new"), command=command) == ["check changed"] * counts


def test_a_test_that_moved_to_another_file_is_not_removed():
    assert kinds(("test_a.py", ONE + TWO, ONE), ("test_b.py", "", TWO)) == ["tests changed"]


def test_renaming_a_file_out_of_the_runners_sight_removes_its_tests():
    [edit] = check_edits([EditedFile("test_a.py", "old_a.py", ONE, ONE)], "pytest")
    assert (str(edit), edit.weakens) == ("test_a.py: tests removed", True)
