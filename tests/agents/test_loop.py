"""With no window, Claude Code's work is checked, reviewed by Codex and merged, across a limit."""

import json
import subprocess
import time

import psutil
import pytest

from tests.agents.stub import Edit, Fail, Limits, Read, Say
from tests.agents.stub.steps import Gate
from tests.agents.stub.subscription import HOUR, subscribe

TEST = "from calc import add\n\nassert add(2, 3) == 5, f'add(2, 3) gave {add(2, 3)}'\n"
HOLD = """import os, time
while os.path.exists("{}/hold-" + ("merge" if "merge-checks" in os.getcwd() else "check")):
    time.sleep(0.05)
"""
LINES = ["    return a - b", "    return a * b", "    return abs(a + b)", "    return a + b"]
FINDING = "calc.py:2 loses the sign."


@pytest.mark.parametrize("killed", [False, True], ids=["whole", "killed"])
def test_the_whole_chain(sandbox, model, killed):
    def peon(*arguments):
        options = {"cwd": sandbox.project, "env": sandbox.env, "stdin": subprocess.DEVNULL}
        return subprocess.run(["peon", *arguments], capture_output=True, text=True, **options)

    def kill_peon():
        """Kill each peon that has this test's own store open. The next one is `peon wait`."""
        peons = [
            process
            for process in sandbox.processes()
            if str(sandbox.bin / "peon") in process.info["cmdline"]
        ]
        assert peons
        for process in peons:
            process.kill()
        psutil.wait_procs(peons, timeout=1)

    subscribe(sandbox)
    sandbox.install_srt()
    notices = sandbox.root / "notices"
    settings = f'on_limit = "wait"\nnotify = ["sh", "-c", "cat >> {notices}"]\n'
    sandbox.configure(".config/peon/config.toml", settings)
    sandbox.commit("calc.py", f"def add(a, b):\n{LINES[0]}\n")
    sandbox.commit("test_calc.py", HOLD.format(sandbox.root) + TEST)
    holds = [sandbox.root / "hold-check", sandbox.root / "hold-merge"] if killed else []
    for hold in holds:
        hold.touch()
    sandbox.commit(".peon.toml", 'check = "python3 -B test_calc.py"\n')
    assert peon("trust").returncode == 0

    gates = [Gate(), Gate()] if killed else []
    for number in range(3):
        edit = Edit("calc.py", LINES[number], LINES[number + 1])
        model.script(Read("calc.py"), edit, api="anthropic")
        if killed and number == 0:
            model.script(Say("Nearly ", gates[0]), api="anthropic")
        model.script(Say("Done."), api="anthropic")
    if killed:
        model.script(Say("Reading ", gates[1]), api="responses")
    model.script(Say(f"{FINDING}\nVERDICT: CHANGES"), Say("VERDICT: APPROVE"), api="responses")
    answer, refused = model.answer, []

    def answer_within_limit(request):
        """The plan runs out as the check's failure arrives, and resets three seconds later."""
        if "gave 6" in request.prompt and not refused:
            model.limits = Limits(five_hours=100, start=int(time.time()) + 3 - 2 * HOUR)
            refused.append(model.limits.resets[0])
        if refused and time.time() < refused[0]:
            return [Fail(429, message="The limit has been reached.")]
        model.limits = None
        return answer(request)

    model.answer = answer_within_limit
    flags = "--agent claude --mode sandbox --until-pass --reviewer codex --land merge --detach"
    started = peon("run", *flags.split(), "Make the test pass")
    assert started.returncode == 0, started.stderr
    thread_id = started.stdout.strip()

    def is_checking(folder):
        return any(
            process.info["cmdline"] == ["python3", "-B", "test_calc.py"]
            and folder in process.info["cwd"]
            for process in sandbox.processes()
        )

    stages = {
        "turn": lambda: gates[0].reached,
        "check": lambda: is_checking("worktrees"),
        "limit": lambda: refused,
        "review": lambda: gates[1].reached,
        "merge": lambda: is_checking("merge-checks"),
    }
    for stage, reached in stages.items() if killed else ():
        while not reached():
            time.sleep(0.05)
        kill_peon()
        (sandbox.root / f"hold-{stage}").unlink(missing_ok=True)
        assert peon("wait", thread_id, "--timeout", "0").returncode == 124
    done = peon("wait", thread_id)
    for gate in gates:
        gate.open()

    exported = peon("export", thread_id).stdout
    assert done.returncode == 0, exported
    assert sandbox.survivors() == []
    assert sandbox.git("show", "main:calc.py") == f"def add(a, b):\n{LINES[3]}\n"
    assert sandbox.git("status", "--porcelain") == "" and sandbox.git("branch") == "* main\n"
    assert [exported.count(f"Round {number} of 5.") for number in (2, 3, 4)] == [1, 1, 0]
    assert refused and FINDING in exported
    assert killed or "claude is at its limit" in exported
    assert [json.loads(line)["event"] for line in notices.read_text().splitlines()] == ["finished"]
