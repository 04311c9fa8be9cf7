"""The demo's ACP agent. Its words are scripted; its reads, its edit and its test runs are real.

python -m peon_tui.demo.agent careful|hasty [SECONDS_PER_WORD]
"""

import re
import subprocess
import sys
import uuid
from collections.abc import Callable
from pathlib import Path

from peon_tui import __version__
from peon_tui.demo.project import BUG, FIX, SOURCE, TESTS, WRONG_FIX
from peon_tui.demo.server import DemoCall, DemoServer, DemoTurn, Json

SECONDS_PER_WORD = 0.03
UNITTEST = ["-m", "unittest", "-v"]
STEPS = ["Reproduce the failure", f"Fix the cause in {SOURCE}", "Run the tests again"]

_HELP = """\
I am a script, not a model, so I know only two requests: **fix the test** and **run the tests**.

The rest of peon is real. Try `/diff` and `/undo` after my edit, `/race fix the test` to see me \
against a hastier script, or `/help` for all the rest. For real work, install an agent and run \
`peon` in your project.
"""
_FIXED = f"""\
All the tests pass. `split` now deals out the spare cents one at a time:

| Bill | People | Before | After |
| --- | --- | --- | --- |
| 1000 | 3 | 333 + 333 + 333 = 999 | 334 + 333 + 333 |
| 1001 | 3 | 334 + 334 + 334 = 1002 | 334 + 334 + 333 |

My words were scripted, but the change to `{SOURCE}` is real: `/diff` shows it, and `/undo` \
takes it back.
"""
_LAND_IT = """
I worked in a worktree, so `main` still has the bug. `/board` shows this thread as ready to land. \
Merge it there, or with `/merge`: peon runs the tests first.
"""


class Denied(Exception):
    pass


class Demo:
    def __init__(self, seconds_per_word: float, *, hasty: bool) -> None:
        self._pace, self._hasty = seconds_per_word, hasty
        self._being_told = False
        """A denial was cut short, which is how the client makes way for the user's reason."""

    def play(self, turn: DemoTurn) -> str:
        scene, told = DemoScript(turn, self._pace), self._being_told
        self._being_told = False
        wish = turn.text.strip().rpartition("\n")[2].lower()
        try:
            if told:
                scene.say(f"A real agent would now do as you say. {_HELP}")
            elif self._hasty:
                scene.guess()
            elif re.search(r"\b(fix|repair|fail|continue)", wish):
                scene.repair()
            elif "test" in wish:
                scene.say("The tests pass." if scene.tests_pass() else "The tests fail.")
            else:
                scene.say(_HELP)
        except Denied:
            self._being_told = True
            scene.say("Very well, I have stopped there. Say **continue** to let me try again.")
            self._being_told = False
        return "end_turn"


class DemoScript:
    """One turn's work, in the current folder."""

    def __init__(self, turn: DemoTurn, seconds_per_word: float) -> None:
        self._turn, self._pace = turn, seconds_per_word

    def repair(self) -> None:
        self._think("I should see the failure before I change anything. First, the code and tests.")
        self._turn.plan(STEPS, done=0)
        self._read(TESTS)
        self._read(SOURCE)
        self.say("I will run the tests to see what fails.")
        if self.tests_pass():
            self._turn.plan([], done=0)
            self.say("They all pass, so there is nothing to fix. Each `peon demo` starts afresh.")
            return
        self._turn.plan(STEPS, done=1)
        if BUG not in Path(SOURCE).read_text():
            self.say(f"`{SOURCE}` has changed, and my script has no fix for it as it is now.")
            return
        self._think("1000 / 3 rounds to 333, and three of those make 999. The remainder is lost.")
        self.say(
            "`split` rounds one share and gives it to everyone, so **a cent goes missing** "
            "whenever the bill does not divide evenly. `divmod` keeps the remainder."
        )
        self._edit(BUG, FIX)
        self._turn.plan(STEPS, done=2)
        if self.tests_pass():
            self._turn.plan(STEPS, done=3)
            in_worktree = Path(".git").is_file()
            self.say(_FIXED + _LAND_IT if in_worktree else _FIXED)
        else:
            self.say("The tests still fail, for a reason that my script does not cover.")

    def guess(self) -> None:
        """The first try is wrong, so that a race has a loser to send its failing check to."""
        self._read(SOURCE)
        if BUG in (source := Path(SOURCE).read_text()):
            self._edit(BUG, WRONG_FIX)
            self.say("It must be the rounding, so `split` now rounds down. I ran no tests.")
        elif WRONG_FIX in source:
            self._edit(WRONG_FIX, FIX)
            self.say("Rounding down lost the spare cent too. `divmod` keeps it.")
        else:
            self.say(f"I am a script, and have no more guesses about `{SOURCE}`.")

    def tests_pass(self) -> bool:
        call = self._turn.call("execute", " ".join(["python", *UNITTEST]))
        _permit(call)
        command = [sys.executable, "-B", *UNITTEST]
        run = subprocess.run(
            command, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )
        printed = ""
        for line in run.stdout.splitlines(keepends=True):
            call.report("in_progress", printed := printed + line)
            self._turn.pause(2 * self._pace)
        call.report("completed", printed, rawOutput={"exit_code": run.returncode})
        return run.returncode == 0

    def say(self, text: str) -> None:
        self._stream(self._turn.say, text)

    def _think(self, text: str) -> None:
        self._stream(self._turn.think, text)

    def _stream(self, send: Callable[[str], None], text: str) -> None:
        for word in re.findall(r"\S+\s*", text):
            send(word)
            self._turn.pause(self._pace)

    def _read(self, name: str) -> None:
        path = Path(name).absolute()
        call = self._turn.call("read", name, locations=[{"path": str(path)}])
        self._turn.pause(10 * self._pace)
        call.report("completed", path.read_text())

    def _edit(self, lines: str, replacement: str) -> None:
        path = Path(SOURCE).absolute()
        old = path.read_text()
        _permit(call := self._turn.call_to_edit(str(path), old, old.replace(lines, replacement)))
        path.write_text(path.read_text().replace(lines, replacement))
        call.report("completed")


def _permit(call: DemoCall) -> None:
    if not call.ask()():
        raise Denied


def main() -> None:
    handshake = {
        "protocolVersion": 1,
        "agentInfo": {"name": "demo", "version": __version__},
        "agentCapabilities": {"loadSession": True},
    }
    methods: dict[str, Callable[[Json], Json]] = {
        "initialize": lambda _: handshake,
        "session/new": lambda _: {"sessionId": uuid.uuid4().hex},
        "session/load": lambda _: {},
    }
    pace = float(sys.argv[2]) if sys.argv[2:] else SECONDS_PER_WORD
    DemoServer(methods, Demo(pace, hasty=sys.argv[1] == "hasty").play).serve()


if __name__ == "__main__":
    main()
