"""Text that nobody wrote for peon: the installed packages' READMEs, and Python's own library."""

import random
import sysconfig
from functools import cache
from importlib.metadata import distributions
from pathlib import Path

DELTA_CHARACTERS = 20


@cache
def _documents():
    described = [package.metadata for package in distributions()]
    marked = [m for m in described if "markdown" in m.get("Description-Content-Type", "")]
    texts = (metadata.json.get("description", "") for metadata in marked)
    return sorted(text for text in texts if len(text) > 2000)


@cache
def _modules():
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    return [file.read_text(errors="replace").splitlines(keepends=True) for file in files]


class Inputs:
    def __init__(self, seed):
        self.random = random.Random(seed)

    def markdown(self, characters):
        text = ""
        while len(text) < characters:
            text += f"{self.random.choice(_documents())}\n\n"
        return text[:characters]

    def code(self, lines):
        taken = []
        while len(taken) < lines:
            module = self.random.choice(_modules())
            start = self.random.randint(0, max(0, len(module) - lines))
            taken += module[start : start + lines - len(taken)]
        return "".join(taken)

    def files(self, count, lines):
        """By path, twenty to a folder."""
        return {f"part{n // 600}/unit{n // 20}/file{n}.py": self.code(lines) for n in range(count)}

    def conversation(self, messages, characters=500):
        """For the scripted agent's `replay`: replies and commands in turn, of about that length."""
        steps = []
        for number in range(messages // 2):
            document = self.random.choice(_documents())
            start = document.find("\n\n", self.random.randint(0, len(document)) // 2) + 1
            steps.append(f"Reply {number}.\n{document[start : start + characters]}")
            steps.append([f"cat file{number}.py", self.code(characters // 35)])
        return steps


def deltas(text):
    return [text[at : at + DELTA_CHARACTERS] for at in range(0, len(text), DELTA_CHARACTERS)]
