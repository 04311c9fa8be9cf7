import re
from unittest import mock

from hypothesis import given
from hypothesis import strategies as st

from peon_tui.providers import diffs
from peon_tui.providers.diffs import file_diff

texts = st.lists(
    st.sampled_from(
        ["a\n", "b\n", "c\r\n", "\n", "@@\n", "\f", "d", *map("{}\n".format, range(12))]
    ),
    max_size=40,
).map("".join)


def applied(patch, old):
    """The new text, checking every line and number of the patch on the way."""
    before, after, at = re.findall(r"[^\n]*\n|[^\n]+", old), [], 0
    lines = re.findall(r"([^\n]*\n)(\\ No newline at end of file\n)?", patch)
    for line, unended in lines:
        if header := re.match(r"@@ -(\d+),(\d+) \+(\d+),(\d+) @@", line):
            start, count, new_start, new_count = map(int, header.groups())
            after += before[at : (at := start - bool(count))]
            assert len(after) == new_start - bool(new_count)
            continue
        mark, text = line[0], line[1:-1] if unended else line[1:]
        if mark in " -":
            assert before[at] == text
            at += 1
        if mark in " +":
            after.append(text)
    return "".join(after + before[at:])


@given(texts, texts)
def test_a_patch_turns_the_old_text_into_the_new(old, new):
    assert applied(file_diff("f", old, new).patch, old) == new


@given(texts, texts, texts, texts, st.sampled_from([0, 1000]))
def test_skipping_the_shared_ends_keeps_a_patch_true(head, old, new, tail, most_lines):
    old, new = head + old + tail, head + new + tail
    with mock.patch.multiple(diffs, _BLOCK=3, MAX_MATCHED_LINES=most_lines):
        assert applied(file_diff("f", old, new).patch, old) == new


def test_distant_changes_are_separate_hunks_with_context():
    old = "".join(f"{n}\n" for n in range(1, 20))
    patch = file_diff("f", old, old.replace("\n2\n", "\ntwo\n").replace("18\n", "")).patch
    assert patch == (
        "@@ -1,5 +1,5 @@\n 1\n-2\n+two\n 3\n 4\n 5\n@@ -15,5 +15,4 @@\n 15\n 16\n 17\n-18\n 19\n"
    )


def test_a_small_change_in_a_vast_file_is_a_small_patch():
    old = "".join(f"{n}\n" for n in range(200_000))
    assert file_diff("f", old, old.replace("\n5000\n", "\nx\n")).patch.count("\n") == 9


def test_scattered_changes_and_a_moved_line_stay_small():
    old = "".join(f"{n}\n\n" for n in range(2000))
    new = "".join(f"{n}\n\n" if n % 20 else "x\n\n" for n in [1999, *range(1999)])
    patch = file_diff("f", old, new).patch
    assert patch.count("\n-") == 100 + 2
    assert applied(patch, old) == new


def test_a_change_too_costly_to_match_is_one_true_hunk():
    old = "".join(f"{n}\n" for n in range(20_000))
    new = "".join(f"{n}\n" if n % 10 else "x\n" for n in range(20_000))
    patch = file_diff("f", old, new).patch
    assert patch.count("@@ -") == 1
    assert applied(patch, old) == new
