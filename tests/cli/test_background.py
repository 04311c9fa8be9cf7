"""Turns that outlive their command, and peon's own death."""

import os
import shlex
import signal
import subprocess
import sys
import time

import psutil
import pytest

from peon_tui.cli import waiting_parent
from peon_tui.cli.background import ECHO_SECONDS
from tests.cli.conftest import PATIENCE, PEON, eventually, is_gone


def pids_in(line):
    return [int(word) for word in line.split()[1:]]


def test_a_detached_turn_waits_for_approval_then_finishes_and_its_process_exits(peon, project):
    thread_id = peon.detached("ask one two && daemon")

    eventually(lambda: len(peon.thread()["requests"]) == 2)
    waited = peon("wait", thread_id)
    assert (waited.returncode, f"`peon approve {thread_id}`" in waited.stderr) == (4, True)
    unsure = peon("approve", thread_id)
    assert (unsure.returncode, "--request" in unsure.stderr) == (1, True)
    first = peon.thread()["requests"][0]["id"]
    assert "touch one" in peon("approve", thread_id, "--request", first).stdout
    assert peon("deny", thread_id).returncode == 0

    assert peon("wait", thread_id).returncode == 0
    assert ((project / "one").exists(), (project / "two").exists()) == (True, False)
    agent, daemon = pids_in(peon.messages(thread_id, "assistant")[-1].splitlines()[-1])
    eventually(lambda: is_gone(agent) and not any(peon.data.glob("listeners/*")))
    assert not is_gone(daemon)
    os.kill(daemon, signal.SIGKILL)


def test_prompts_from_other_processes_are_queued_and_run_by_the_owner(peon, project):
    thread_id = peon.detached("wait go")
    peon.detached("say Second", "--thread", thread_id)
    third = peon.start("run", "--thread", thread_id, "say Third")
    assert "queued" in third.stderr.readline()

    (project / "go").touch()

    assert (third.stdout.read(), third.wait()) == ("Third\n", 0)
    assert peon.messages(thread_id, "assistant") == ["Second", "Third"]


def test_a_turn_detaches_from_a_caller_that_closed_its_streams(peon, project):
    command = f"{shlex.join(PEON)} run --detach 'say Alone' <&- >&- 2>&-"

    assert subprocess.run(command, shell=True, cwd=project).returncode == 0

    thread_id = peon.thread()["id"]
    assert peon("wait", thread_id).returncode == 0
    assert peon.messages(thread_id, "assistant") == ["Alone"]


def test_a_scripts_flags_do_not_take_over_a_running_turn(peon, project):
    thread_id = peon.detached("ask file")
    eventually(lambda: peon.thread()["requests"])

    refused = peon("run", "--thread", thread_id, "--mode", "full", "say Hello")
    peon.detached("say Same mode", "--thread", thread_id, "--mode", "ask")

    assert (refused.returncode, "peon wait" in refused.stderr) == (2, True)
    assert peon("deny", thread_id).returncode == 0
    assert peon("wait", thread_id).returncode == 0
    assert (peon.thread()["mode"], (project / "file").exists()) == ("ask", False)


def test_stop_wait_and_delete(peon):
    thread_id = peon.detached("wait")
    assert peon("wait", thread_id, "--timeout", "0").returncode == 124
    assert peon("delete", thread_id).returncode == 1

    assert peon("stop", thread_id).stdout == "Stopped.\n"

    assert peon("wait", thread_id).returncode == 130
    assert peon("delete", thread_id).returncode == 0
    assert peon.json("threads", "--json") == []


def test_several_runs_at_once_on_a_new_store(untrusting_peon):
    trusts = [untrusting_peon.start("trust") for _ in range(4)]
    assert [(process.stderr.read(), process.wait()) for process in trusts] == [("", 0)] * 4

    runs = [untrusting_peon.start("run", "stream 300") for _ in range(4)]

    reply = "".join(f"w{n} " for n in range(300)) + "\n"
    assert [(process.stdout.read(), process.wait()) for process in runs] == [(reply, 0)] * 4
    assert len(untrusting_peon.json("threads", "--json")) == 4


@pytest.mark.parametrize("victims", [[0], [1], [0, 1]], ids=["parent", "app", "both"])
def test_after_kill_9_nothing_runs_on_and_the_turn_is_cut_short(peon, victims):
    process = peon.start("run", "hang")
    printed = process.stdout.readline()
    pair = [process.pid, psutil.Process(process.pid).children()[0].pid]

    for victim in victims:
        os.kill(pair[victim], signal.SIGKILL)

    eventually(lambda: all(map(is_gone, pair + pids_in(printed))))
    thread = peon.thread()
    assert thread["status"] == "error"
    assert peon.messages(thread["id"], "assistant") == [printed]
    assert "cut short" in peon.messages(thread["id"], "notice")[0]
    assert peon("run", "--thread", thread["id"], "say Back").stdout == "Back\n"


def test_a_request_expires_with_a_killed_peon(peon):
    thread_id = peon.detached("daemon && ask file")
    assert peon("wait", thread_id).returncode == 4
    agent, _ = pids_in(peon.messages(thread_id, "assistant")[0])

    psutil.Process(agent).parent().kill()

    eventually(lambda: peon.thread()["status"] == "error")
    assert peon.thread()["requests"] == []


def test_sigterm_ends_a_process_that_works_on_for_others(peon, project):
    first = peon.start("run", "daemon && wait go")
    agent, daemon = pids_in(first.stdout.readline())
    os.kill(daemon, signal.SIGKILL)
    owner, thread_id = psutil.Process(agent).parent(), peon.thread()["id"]
    peon.detached("wait", "--thread", thread_id)
    (project / "go").touch()
    assert first.wait() == 0

    owner.terminate()

    assert peon("wait", thread_id, "--timeout", PATIENCE / 2).returncode == 130
    eventually(lambda: is_gone(owner.pid) and is_gone(agent))


def test_the_hang_up_that_a_killed_parent_causes_does_not_interrupt_the_turn(peon):
    process = peon.start("run", "stream 100000 50")
    process.stdout.read(1)
    [app] = psutil.Process(process.pid).children()

    # The kernel hangs up a dying session leader's terminal before it closes the leader's pipes.
    process.send_signal(signal.SIGSTOP)
    eventually(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
    app.send_signal(signal.SIGHUP)
    time.sleep(ECHO_SECONDS / 8)  # nothing may come of it, so there is no event to wait for
    process.kill()

    eventually(lambda: is_gone(app.pid))
    assert peon.thread()["status"] == "error"


def test_the_parent_gives_the_status_of_a_child_that_ended_without_its_echo():
    (from_child, to_parent), (parent_gone, to_child) = os.pipe(), os.pipe()
    os.write(to_parent, waiting_parent.PING)
    os.close(to_parent)
    os.close(parent_gone)
    script = f"""
import os, sys
child = os.fork() or os._exit(7)
os.execv(sys.executable, [*sys.argv[1:], str(child), "{from_child}", "{to_child}", ""])
"""

    parent = subprocess.run(
        [sys.executable, "-c", script, sys.executable, "-SP", waiting_parent.__file__],
        pass_fds=[from_child, to_child],
        capture_output=True,
    )
    os.close(from_child)
    os.close(to_child)

    assert (parent.returncode, parent.stderr) == (7, b"")
