"""The app in a real pseudo-terminal: keys, paste, resize, job control, and every way out."""

import os
import re
import shlex
import signal
import time

import psutil
import pytest

from tests.cli.conftest import PEON, eventually, is_gone
from tests.cli.terminal import Terminal

ENTER, ESC, TAB, CTRL_C, CTRL_G, CTRL_Q, CTRL_Z = "\r\x1b\t\x03\x07\x11\x1a"


@pytest.fixture
def window(peon, project):
    """`with window() as terminal`, once it has drawn."""

    def window(*arguments, **env):
        terminal = Terminal([*PEON, *arguments], project, **env)
        terminal.until(lambda: b"f1" in terminal.output)
        return terminal

    return window


def app_of(terminal):
    return psutil.Process(terminal.process.pid).children()[0].pid


def assert_sane(terminal):
    assert terminal.modes == terminal.modes_at_start
    last = dict(re.findall(rb"\x1b\[\?(\d+)([hl])", terminal.output))
    assert {mode for mode, state in last.items() if state == b"h"} == {b"7", b"25"}
    assert terminal.output.rfind(b"\x1b[<u") > terminal.output.rfind(b"\x1b[>5u")


def replies(peon):
    thread_id = peon.thread()["id"]
    assert peon("wait", thread_id).returncode == 0
    return peon.messages(thread_id, "assistant")


def test_new_lines_pastes_and_wide_characters_are_sent_as_typed(window, peon):
    with window() as terminal:
        terminal.type("a\nb\x1b[13;2uc\x1b[27;2;13~日本\\\r\x1b[200~d\r\ne\r\x1b[201~say Got it\r")
        terminal.until("Done in")

    assert peon.messages(peon.thread()["id"], "user") == ["a\nb\nc\n日本\nd\ne\nsay Got it"]


def test_a_megabyte_paste_folds_and_is_sent_whole(window, peon):
    pasted = "0123456789 abcdefgh\n" * 50_000
    with window() as terminal:
        terminal.type(f"\x1b[200~{pasted}\x1b[201~say Got it")
        terminal.until("say Got it")
        assert peon.json("threads", "--json") == []
        terminal.type(ENTER)
        terminal.until("Done in")

    assert peon.messages(peon.thread()["id"], "user") == [f"{pasted}say Got it"]


def test_a_bare_escape_interrupts(window):
    with window() as terminal:
        terminal.type("stream 100000 50\r")
        terminal.until("w1 ")
        terminal.type(ESC)
        terminal.until("Interrupted")


def test_control_codes_in_output_never_reach_the_terminal(window, project):
    (project / "evil").write_text("Before\x1b]52;c;ZXZpbA==\x07\x1b[2J\x9b6n&#27;[3J after")
    with window() as terminal:
        terminal.type("cat evil && run cat evil && title \x1b[200~x\x1b[201~\r")
        terminal.until("Done in")

    assert b"Before" in terminal.output
    assert not re.search(rb"\x1b\]52|\x1b\[[23]J|\xc2\x9b", terminal.output)


def test_a_resize_wraps_the_text_again(window):
    with window(COLUMNS="80", LINES="24") as terminal:
        terminal.type("stream 30\r")
        terminal.until("Done in")
        terminal.resize(180, 30)
        terminal.until(" ".join(f"w{n}" for n in range(30)))


@pytest.mark.parametrize(
    "leave",
    [
        lambda terminal: terminal.type(CTRL_Q),
        lambda terminal: terminal.type(CTRL_C * 2),
        *[
            lambda terminal, number=number: terminal.process.send_signal(number)
            for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
        ],
        lambda terminal: os.kill(app_of(terminal), signal.SIGKILL),
    ],
    ids=["ctrl+q", "ctrl+c twice", "SIGTERM", "SIGINT", "SIGHUP", "SIGKILL"],
)
def test_the_terminal_is_left_sane(window, leave):
    with window() as terminal:
        terminal.until("default model")
        app = app_of(terminal)

        leave(terminal)

        terminal.exit_status()
        assert_sane(terminal)
    eventually(lambda: is_gone(app))


def test_the_user_is_told_when_the_app_was_killed(window):
    with window() as terminal:
        os.kill(app_of(terminal), signal.SIGKILL)

        assert terminal.exit_status() == 128 + signal.SIGKILL
        terminal.until("peon was ended by signal 9")


def test_the_terminal_is_left_sane_when_the_app_cannot_start(peon, project):
    with Terminal([*PEON, "--thread", "zz"], project) as terminal:
        assert terminal.exit_status() == 2
        assert 'No thread has the id "zz"' in terminal.text
        assert_sane(terminal)


@pytest.mark.parametrize("how", ["quit", "hang up"])
def test_a_turn_and_its_queue_finish_without_the_window(window, peon, project, how):
    with window() as terminal:
        terminal.type("stream 2 && wait go\r")
        terminal.until("w1")
        terminal.type("say Queued\r")
        terminal.until("queued")
        app = app_of(terminal)
        if how == "quit":
            terminal.type(CTRL_Q)
            terminal.until("background")
            terminal.type(ENTER)
            assert terminal.exit_status() == 0
        else:
            terminal.hang_up()
            terminal.process.wait()

    (project / "go").touch()

    assert replies(peon) == ["w0 w1 ", "Queued"]
    eventually(lambda: is_gone(app))


def test_a_window_shows_a_background_turn_live_and_can_approve_and_stop_it(window, peon, project):
    thread_id = peon.detached("ask file && stream 100000 20")
    with window("--thread", thread_id) as terminal:
        terminal.until("tab to answer")
        terminal.type(TAB)
        # Answer keys are ignored until typing has paused.
        while not (project / "file").exists():
            time.sleep(0.6)
            terminal.type("y")
        terminal.until(lambda: re.search(r"w\d\d", terminal.text))
        terminal.type(ESC)
        terminal.until("Interrupted")


def test_a_draft_survives_a_crash(window, peon):
    with window() as terminal:
        terminal.type("Half a thought")
        files = lambda: b"".join(file.read_bytes() for file in peon.data.glob("peon.db*"))  # noqa: E731
        terminal.until(lambda: b"Half a thought" in files())
        os.kill(app_of(terminal), signal.SIGKILL)

    with window() as terminal:
        terminal.until("Half a thought")


def test_turns_go_on_while_the_terminal_is_not_read(window, peon):
    with window() as terminal:
        terminal.type("stream 12000 1000\r")
        terminal.until("w1 ")

        assert replies(peon)[0].endswith("w11999 ")
        terminal.until("w11999")


def test_turns_go_on_while_the_editor_is_open(window, peon, project):
    editor = """sh -c 'echo EDITING; read word; echo "say $word" > "$0"'"""
    with window(EDITOR=editor, VISUAL="") as terminal:
        terminal.type("stream 1 && wait go && say !\r")
        terminal.until("w0")
        terminal.type(CTRL_G)
        terminal.until("EDITING")

        (project / "go").touch()
        assert replies(peon) == ["w0 !"]

        terminal.type("Edited\n")
        terminal.until("❯ say Edited")


@pytest.mark.parametrize("then", ["fg", "exit"])
def test_turns_go_on_after_ctrl_z(peon, project, then):
    with Terminal(["bash", "--norc", "-i"], project, PS1="shell> ") as terminal:
        terminal.type(f"{shlex.join(PEON)}\n")
        terminal.until("f1")
        terminal.type("stream 1 && wait go && say !\r")
        terminal.until("w0")
        terminal.type(CTRL_Z)
        terminal.until("Stopped")
        if then == "exit":
            terminal.type("exit\nexit\n")
            terminal.exit_status()

        (project / "go").touch()
        assert replies(peon) == ["w0 !"]

        if then == "fg":
            terminal.type("fg\n")
            terminal.until("w0 !")
            terminal.type("Typing again")
            terminal.until("❯ Typing again")


def test_an_open_dialog_follows_a_resize(window):
    with window() as terminal:
        terminal.type("?")
        terminal.until("/steer")
        terminal.resize(60, 20)
        terminal.until(lambda: re.search("^╰.*esc close ─╯$", terminal.text, re.MULTILINE))
