import pytest

from peon_tui.domain.messages import FileDiff
from peon_tui.domain.safe_text import reveal_hidden
from peon_tui.ui.text.diff import DiffBody, count_changes
from tests.ui.transcript.memory import drawn, rows_of

PATCH = """\
@@ -9,2 +9,3 @@ def f():
 keep
--- old
+++ new
+if x: pass
@@ -1000 +1001 @@
-a
\\ No newline at end of file
"""


def test_lines_are_numbered_counted_and_highlighted():
    diff = FileDiff(path="src/a.py", patch=PATCH)
    rows = rows_of(DiffBody(diff), 40)
    assert drawn(rows) == [
        "   9   keep",
        "  10 - -- old",
        "  10 + ++ new",
        "  11 + if x: pass",
        "   ⋮",
        "1000 - a",
        "   \\ No newline at end of file",
    ]
    assert rows[3].spans[0][:2] == ("if", "keyword")
    assert count_changes(diff) == (2, 2)


def test_a_long_line_wraps_whole_and_hidden_characters_can_be_revealed():
    diff = FileDiff(path="a", patch="@@ -0,0 +1 @@\n+" + "x" * 2500 + "\u202e\n")
    rows = rows_of(DiffBody(diff, reveal_hidden), 30)
    assert "".join(row.text for row in rows) == "x" * 2500 + "‹\\u202e›"


def test_a_wrapped_line_hangs_under_its_indentation_in_the_colour_of_its_row():
    rows = rows_of(DiffBody(FileDiff(path="a", patch="@@ -0,0 +1 @@\n+\tone two three\n")), 20)
    assert drawn(rows) == ["  1 +     one two", "          three"]
    assert {span.style for span in rows[1].lead} == {"added"}


@pytest.mark.parametrize(
    ("path", "lines"),
    [
        ("a.md", " ```\n-old\n+new\n same\n ```\n"),
        ("a.py", ' """\n-old\n+new\n same\n'),
        ("a.py", '-"old"\n+"new"\n'),
        ("a.patch", "-+old\n+-new\n +same\n"),
    ],
)
def test_code_never_takes_the_colour_of_a_side(path, lines):
    rows = rows_of(DiffBody(FileDiff(path=path, patch=f"@@ -5 +5 @@\n{lines}")), 40)
    styles = {style for row in rows for span in row.spans for style in span.style.split()}
    assert not styles & {"string", "success", "error"}
    assert [row.fill for row in rows if row.fill] == ["removed", "added"]


def test_lines_with_no_header_or_no_sign_are_still_shown():
    patch = "-a\nplain\n\n\\ one\n\\ two\n@@ -7 +7 @@\n\\ three\n"
    rows = rows_of(DiffBody(FileDiff(path="a", patch=patch)), 40)
    assert " ".join(filter(None, (row.text for row in rows))) == "a plain \\ one \\ two ⋮ \\ three"
    assert drawn(rows)[:2] == ["  1 - a", "  1   plain"]
    assert len(DiffBody(FileDiff(path="a", patch=""))) == 0


def test_a_hunk_whose_place_is_unknown_has_no_numbers():
    rows = rows_of(DiffBody(FileDiff(path="a", patch="@@\n-a\n+b\n@@\n+c\n")), 40)
    assert drawn(rows) == ["    - a", "    + b", "  ⋮", "    + c"]
