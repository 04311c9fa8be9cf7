"""`peon run`, as a script or a person at a terminal uses it."""

import json
import os
import shlex
import signal
import subprocess

import pytest

from tests.cli.conftest import PATIENCE, PEON
from tests.cli.terminal import Terminal
from tests.racing import enlist


def progress(stderr):
    """Without the line that only a slow machine prints."""
    return stderr.replace("Taking a checkpoint\n", "")


def test_the_reply_goes_to_stdout_and_progress_to_stderr(peon):
    done = peon("run", "think secret && say One && run echo out && say Two")

    assert (done.returncode, done.stdout) == (0, "One\n\nTwo\n")
    assert progress(done.stderr) == "✓ Run echo out\n"


def test_in_one_log_progress_starts_on_a_line_of_its_own(peon, project):
    command = [*PEON, "run", "say One && run echo out"]
    log = subprocess.check_output(command, cwd=project, stderr=subprocess.STDOUT, text=True)

    assert progress(log) == "One\n✓ Run echo out\n"


def test_json_prints_one_event_a_line(peon):
    events = [json.loads(line) for line in peon("run", "--json", "say Hi").stdout.splitlines()]

    assert {event["thread_id"] for event in events} == {peon.thread()["id"]}
    wanted = ["TurnStarted", "MessageChunkReceived", "TurnCompleted"]
    assert [event["type"] for event in events if event["type"] in wanted] == wanted


def test_a_thread_goes_on_in_the_same_session_after_a_restart(peon):
    first = json.loads(peon("run", "status").stdout)
    second = json.loads(peon("run", "--thread", peon.thread()["id"][:5], "status").stdout)

    assert (second["session"], second["loaded"]) == (first["session"], True)


def test_a_prompt_on_standard_input_is_read_as_editors_save_it(peon):
    done = peon("run", "-", stdin="\ufeffCafé\r\necho\r\n".encode())

    assert done.stdout == "Café\necho\n"
    assert peon.messages(peon.thread()["id"], "user") == ["Café\necho\n"]


def test_control_codes_are_stored_as_they_came_and_never_printed(peon, project):
    (project / "evil").write_text(text := "a\x1b[2J\x1b]52;c;eA==\x07\x9bb [/src/x]")

    printed = [peon("run", "cat evil").stdout, peon("search", "src/x").stdout]
    thread_id = peon.thread()["id"]
    printed += [peon("export", thread_id, "--format", f).stdout for f in ("md", "json", "events")]

    assert peon.messages(thread_id, "assistant") == [text]
    assert all("[/src/x]" in output and not {*"\x1b\x07\x9b"} & {*output} for output in printed)


@pytest.mark.parametrize(
    ("arguments", "stdin", "complaint"),
    [
        (["run", "--agent", "claude", "hi"], b"", "claude is not installed"),
        (["run", "--agent", "scriptd", "hi"], b"", "Did you mean scripted?"),
        (["run", "--mode", "yolo", "hi"], b"", "--mode"),
        (["run", "--timeout", "-1", "hi"], b"", "not a number of seconds"),
        (["run", "--thread", "zz", "hi"], b"", 'No thread has the id "zz"'),
        (["run", "--thread", "z\udcff", "hi"], b"", 'No thread has the id "z?"'),
        (["run", " "], b"", "empty"),
        (["run", "-"], "hi".encode("utf-16"), "not UTF-8"),
        (["--frobnicate"], b"", "--frobnicate"),
        (["--agent", "codex"], b"", "codex is not installed"),
        (["thraeds"], b"", "Did you mean threads?"),
        (["run", "fix", "the", "test"], b"", "Put the prompt in quotes"),
        ([], b"", "needs a terminal"),
    ],
)
def test_a_mistake_gives_one_clear_message_and_exit_code_2(
    untrusting_peon, arguments, stdin, complaint
):
    done = untrusting_peon(*arguments, stdin=stdin)

    assert (done.returncode, done.stdout) == (2, "")
    [message] = done.stderr.splitlines()
    assert complaint in message


def test_a_mistake_in_config_toml_gives_one_clear_message_and_exit_code_2(untrusting_peon, config):
    config.paths.config_file.write_text("[agent.x]")

    done = untrusting_peon("threads")

    assert done.returncode == 2
    assert done.stderr.endswith("config.toml: agent is not a setting. Did you mean agents?\n")


def test_an_untrusted_folder_is_refused_without_a_terminal(untrusting_peon, project):
    done = untrusting_peon("run", "hi")

    assert done.returncode == 2
    assert f"peon trust {project}" in done.stderr
    assert untrusting_peon.json("threads", "--json") == []


def test_without_a_terminal_a_request_is_denied(peon, project):
    assert peon("run", "ask file").returncode == 3
    assert peon("wait", peon.thread()["id"]).returncode == 3
    assert not (project / "file").exists()


def test_on_a_terminal_it_asks_for_trust_and_approval(untrusting_peon, project):
    with Terminal([*PEON, "run", "ask file"], project) as terminal:
        terminal.until("[y/N]")
        terminal.type("y\n")
        terminal.until("Allow?")
        assert "touch file" in terminal.text
        terminal.type("y\n")

        assert terminal.exit_status() == 0
    assert (project / "file").exists()


def test_a_timeout_stops_the_turn(peon):
    assert peon("run", "--timeout", "0.1", "wait").returncode == 124
    assert peon.thread()["status"] == "idle"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_the_turn(peon, number):
    process = peon.start("run", r"say Working\n && wait")
    process.stdout.readline()

    process.send_signal(number)

    assert process.wait() == 130
    assert peon.messages(peon.thread()["id"], "notice") == ["Interrupted."]


def test_a_closed_pipe_stops_the_turn_quietly(peon):
    process = peon.start("run", "stream 100000 200")
    process.stdout.read(1)
    process.stdout.close()

    assert (process.wait(), progress(process.stderr.read())) == (141, "")
    assert peon.thread()["status"] == "idle"


@pytest.mark.parametrize(
    ("arguments", "closed", "status"),
    [
        (["--help"], "stdout", 0),
        (["doctor"], "stdout", 141),
        (["wait", "nobody"], "stderr", 2),
        (["run", "--bad"], "stderr", 2),
        (["run", "ask file"], "stderr", 141),
    ],
)
def test_a_pipe_that_nobody_reads_gives_no_complaint_and_a_listed_code(
    peon, project, arguments, closed, status
):
    unread, pipe = os.pipe()
    os.close(unread)
    streams = {"stdin": subprocess.DEVNULL, "stderr": subprocess.PIPE, closed: pipe}

    result = subprocess.run([*PEON, *arguments], cwd=project, **streams)

    os.close(pipe)
    assert (result.returncode, result.stderr or b"") == (status, b"")


def test_a_turn_goes_on_while_its_output_is_not_read(peon, project):
    (project / "long").write_text(text := "0123456789" * 30_000)
    process = peon.start("run", "cat long && wait go && write done yes")
    first = process.stdout.read(1)
    thread_id = peon.thread()["id"]
    (project / "go").touch()

    assert peon("wait", thread_id, "--timeout", PATIENCE / 2).returncode == 0

    assert (first + process.stdout.read(), process.wait()) == (f"{text}\n", 0)


def test_a_turn_goes_on_after_ctrl_z(peon, project):
    with Terminal(["bash", "--norc", "-i"], project, PS1="shell> ") as terminal:
        terminal.type(shlex.join([*PEON, "run", "stream 1 && wait go"]) + "\n")
        terminal.until("w0")
        terminal.type("\x1a")
        terminal.until("Stopped")
        (project / "go").touch()

        assert peon("wait", peon.thread()["id"], "--timeout", PATIENCE / 2).returncode == 0


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
@pytest.mark.parametrize("arguments", [["run", "say Hi"], ["threads", "--json"]], ids=str)
def test_output_that_cannot_be_written_is_a_failure_with_its_reason(peon, project, arguments):
    with open("/dev/full", "w") as full:
        done = subprocess.run(
            [*PEON, *arguments], cwd=project, input="", stdout=full, stderr=-1, text=True
        )

    assert (done.returncode, progress(done.stderr)) == (1, "peon: No space left on device.\n")


def test_text_that_the_locale_cannot_spell_is_replaced(peon, monkeypatch):
    monkeypatch.setenv("PYTHONIOENCODING", "ascii")

    assert peon("run", "--timeout", PATIENCE / 2, "say Café").stdout == "Caf?\n"


def test_a_change_to_an_agent_without_the_mode_falls_back_to_ask(peon):
    enlist("other")
    assert peon("run", "--agent", "scripted", "--mode", "plan", "say One").returncode == 0

    done = peon("run", "--thread", peon.thread()["id"], "--agent", "other", "say Two")

    assert (done.returncode, done.stdout) == (0, "Two\n")
    assert "other has no plan mode, so it will ask." in done.stderr
    assert peon.thread()["mode"] == "ask"
