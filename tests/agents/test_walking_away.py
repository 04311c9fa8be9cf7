"""`notify` and `on_limit` as the manual gives them, with no loop, and across a kill."""

import json
import subprocess
import time

import psutil
import pytest

from tests.agents.stub import Edit, Fail, Limits, Read, Say
from tests.agents.stub.subscription import subscribe


class User:
    def __init__(self, sandbox, model):
        self.sandbox, self.model, self.log = sandbox, model, sandbox.root / "notices"
        self.log.touch()
        subscribe(sandbox)

    def peon(self, *arguments):
        options = {"cwd": self.sandbox.project, "env": self.sandbox.env, "capture_output": True}
        return subprocess.run(["peon", *arguments], stdin=subprocess.DEVNULL, text=True, **options)

    def start(self, settings, *flags):
        notify = f'notify = ["sh", "-c", "cat >> {self.log}"]\n'
        self.sandbox.configure(".config/peon/config.toml", f"{notify}{settings}\n")
        assert self.peon("trust").returncode == 0
        started = self.peon("run", "--detach", *flags, "Do it")
        assert started.returncode == 0, started.stderr
        return started.stdout.strip()

    def use_up_plan(self):
        """Have the model refuse its next request, and say that the plan resets in two hours."""
        model, answer = self.model, self.model.answer

        def refuse(request):
            if "Do it" not in request.prompt:
                return answer(request)
            model.limits = Limits(five_hours=100)
            model.answer = serve
            return [Fail(429, message="The limit has been reached.")]

        def serve(request):
            model.limits = None
            return answer(request)

        model.answer = refuse

    def kill_peon(self):
        program = str(self.sandbox.bin / "peon")
        peons = [each for each in self.sandbox.processes() if program in each.info["cmdline"]]
        assert peons
        for process in peons:
            process.kill()
        psutil.wait_procs(peons, timeout=1)

    def notices(self):
        return [json.loads(line)["event"] for line in self.log.read_text().splitlines()]

    def notices_in_the_end(self):
        assert self.sandbox.survivors() == []
        return self.notices()


@pytest.fixture
def user(sandbox, model):
    return User(sandbox, model)


@pytest.mark.parametrize("killed", [False, True], ids=["whole", "killed"])
def test_a_wait_for_a_limit_lasts_until_it_is_called_off_and_sends_nothing(user, killed):
    user.use_up_plan()
    id = user.start('on_limit = "wait"', "--agent", "claude")
    while "continues at" not in user.peon("status").stdout:
        time.sleep(0.1)
    if killed:
        user.kill_peon()

    assert user.peon("wait", id, "--timeout", "0").returncode == 124
    assert user.peon("stop", id).returncode == 0
    assert user.peon("wait", id).returncode == 1
    assert user.notices_in_the_end() == []


@pytest.mark.parametrize(
    ("choice", "status", "event"), [("codex", 0, "finished"), ("stop", 1, "limit")]
)
def test_a_limit_is_handed_over_or_reported(user, model, choice, status, event):
    model.script(Say("Done."), api="responses")
    user.use_up_plan()
    id = user.start(f'on_limit = "{choice}"', "--agent", "claude")

    done = user.peon("wait", id)
    assert done.returncode == status
    assert user.notices_in_the_end() == [event]


def test_an_edit_to_an_ignored_file_calls_the_user_and_so_does_its_loss(user, model, sandbox):
    sandbox.commit(".gitignore", "keys.txt\n")
    (keys := sandbox.project / "keys.txt").write_text("mine\n")
    model.script(Read("keys.txt"), Edit("keys.txt", "mine", "lost"), api="anthropic")
    id = user.start("notify_after = 0", "--agent", "claude", "--mode", "edits")
    while not user.notices():
        time.sleep(0.05)
    user.kill_peon()

    done = user.peon("wait", id)
    assert done.returncode == 1
    assert user.notices_in_the_end() == ["needs_you", "failed"]
    assert keys.read_text() == "mine\n"
