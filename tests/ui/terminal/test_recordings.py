"""Replays the bytes that real terminals sent for each key. `make test-terminals` records them."""

import json
from pathlib import Path

import pytest

from tests.ui.terminal.reading import read

RECORDINGS = sorted(Path(__file__).with_name("recordings").glob("*.json"))


@pytest.mark.parametrize("file", RECORDINGS, ids=lambda file: file.stem)
def test_the_bytes_of_a_real_terminal_are_the_keys_that_were_pressed(file):
    for layout, recorded in json.loads(file.read_text()).items():
        for label, sent in recorded.items():
            assert read(sent, rxvt="rxvt" in file.name) == label.split()[:1], (layout, label)
