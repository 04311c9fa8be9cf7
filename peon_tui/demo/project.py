"""The demo's project: a function with a real bug, and the tests that catch it."""

import json
import shlex
import sys
from pathlib import Path

SOURCE, TESTS = "bill.py", "test_bill.py"

BUG = """\
    share = round(cents / people)
    return [share] * people
"""
FIX = """\
    share, spare = divmod(cents, people)
    # The first few pay a cent more, so that no cent is lost.
    return [share + (person < spare) for person in range(people)]
"""
WRONG_FIX = """\
    share = cents // people
    return [share] * people
"""

_CHECK = shlex.join([sys.executable, "-B", "-m", "unittest"])
_FILES = {
    ".peon.toml": f"check = {json.dumps(_CHECK, ensure_ascii=False)}\n",
    ".gitignore": "__pycache__/\n",
    SOURCE: f'''\
"""Splits a bill among friends."""


def split(cents, people):
    """What each person pays, in cents."""
    if people < 1:
        raise ValueError("somebody has to pay")
{BUG}''',
    TESTS: """\
import unittest

from bill import split


class SplitTest(unittest.TestCase):
    def test_even_split(self):
        self.assertEqual(split(900, 3), [300, 300, 300])

    def test_shares_add_up(self):
        self.assertEqual(sum(split(1000, 3)), 1000)

    def test_nobody_pays(self):
        self.assertRaises(ValueError, split, 500, 0)
""",
}


def write_project(folder: Path) -> None:
    folder.mkdir()
    for name, text in _FILES.items():
        (folder / name).write_text(text)
