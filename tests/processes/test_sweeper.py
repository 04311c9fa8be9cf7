import signal
import subprocess
from unittest.mock import Mock

import psutil

from peon_tui.processes import sweeper
from peon_tui.processes.sweeper import sweep


def test_a_process_whose_environment_cannot_be_read_does_not_end_the_sweep(monkeypatch):
    def environ(process):
        if process.pid != marked.pid:
            raise SystemError("<built-in function proc_environ> returned a result with an error")
        return real_environ(process)

    real_environ = psutil.Process.environ
    monkeypatch.setattr(psutil.Process, "environ", environ)
    command = ["/bin/sh", "-c", "echo; read line"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env={"PEON_FAMILY_unreadable": "1"}, **pipes) as marked:
        marked.stdout.readline()

        sweep({"PEON_FAMILY_unreadable": 0})

        assert marked.wait() == -signal.SIGTERM


def test_a_slow_search_does_not_use_up_the_grace(monkeypatch):
    process, now = Mock(), [0.0]
    searches = iter([(2 * sweeper.GRACE_SECONDS, {process}), (0, {process}), (0, set())])

    def members(*_):
        seconds, found = next(searches)
        now[0] += seconds
        return found

    monkeypatch.setattr(sweeper, "_members", members)
    monkeypatch.setattr(sweeper, "time", Mock(monotonic=lambda: now[0]))

    sweep({"PEON_FAMILY_slow": 0})

    process.send_signal.assert_called_once_with(signal.SIGTERM)
