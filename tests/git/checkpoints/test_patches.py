import random

import pytest

from peon_tui.git.checkpoints.patches import replayed, taken_back
from peon_tui.providers.diffs import file_diff


@pytest.mark.parametrize("seed", range(20))
def test_patches_lead_from_the_first_version_to_the_last_and_back(seed):
    noise = random.Random(seed)
    lines = [f"line {noise.randrange(8)}\n" for _ in range(40)]
    versions = ["".join(lines)]
    for _ in range(4):
        for _ in range(3):
            start = noise.randrange(len(lines))
            lines[start : start + noise.randrange(3)] = ["new\n"] * noise.randrange(3)
        versions.append("".join(lines))
    patches = [file_diff("f", *versions[n : n + 2]).patch for n in range(4)]
    first, last = versions[0].encode(), versions[-1].encode()
    assert replayed(patches, first, last) == last
    assert taken_back(patches, first, last) == first


def test_tabs_and_line_endings_come_from_the_file():
    before, after = b"if a:\r\n\told\r\n", b"if a:\r\n\tnew\r\n"
    patches = ["@@ -1,2 +1,2 @@\n if a:\n-  old\n+  new\n"]
    assert replayed(patches, before, after) == after
    assert taken_back(patches, before, after) == before


def test_a_fragment_of_a_line_is_found_if_it_is_in_one_place():
    patches = [file_diff("f", "old\n", "new\n").patch]
    assert replayed(patches, b"a\nx = old()\nb\n", b"") == b"a\nx = new()\nb\n"
    assert replayed(patches, b"x = old()\ny = old()\n", b"") is None


def test_a_whole_file_cannot_be_taken_back_to_nothing():
    patches = [file_diff("f", "", "new\n").patch]
    assert replayed(patches, b"old\n", b"new\n") == b"new\n"
    assert taken_back(patches, b"old\n", b"new\n") is None
