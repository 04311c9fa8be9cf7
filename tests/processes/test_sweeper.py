import signal
import subprocess

import psutil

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
