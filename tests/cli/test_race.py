import json
import re
import signal

import pytest

from tests.cli.conftest import PEON, eventually, is_gone
from tests.cli.terminal import Terminal
from tests.racing import RIGHT_ANSWER, SIGN, enlist

RACE = ("race", "--agents", "hare,snail:large")


@pytest.fixture(autouse=True)
def _racers(home):
    enlist("hare", "snail")


def pids_in(file, count):
    return eventually(lambda: len(pids := file.read_text().split()) == count and [*map(int, pids)])


def test_a_script_races_and_keeps_the_racer_that_passed(peon, project):
    hare, snail = peon.json(*RACE, "--check", RIGHT_ANSWER, "--json", f"{SIGN} && spend 0.25")

    facts = ("agent", "model", "status", "check_passed", "added", "cost")
    assert [hare[name] for name in facts] == ["hare", "", "idle", True, 1, 0.25]
    assert [snail[name] for name in facts] == ["snail", "large", "idle", False, 1, 0.25]
    assert peon("keep", hare["thread_id"]).returncode == 1
    assert not (project / "answer.txt").exists()
    assert peon("keep", hare["thread_id"], "--yes").returncode == 0
    assert (project / "answer.txt").read_text() == "hare\n"


def test_without_a_terminal_requests_are_denied_and_the_race_goes_on(peon):
    done = peon(*RACE, "ask x")
    assert done.returncode == 0
    assert "snail:large asks:" in done.stderr
    assert [line.split()[1:4] for line in done.stdout.splitlines()[1:]] == [
        ["hare", "completed", "0"],
        ["snail:large", "completed", "0"],
    ]


def test_it_fails_if_no_racer_finishes(peon):
    done = peon(*RACE, "--check", "true", "--json", "fail Out of ideas")
    assert done.returncode == 1
    assert "Out of ideas" in done.stderr
    assert {(r["status"], r["check_passed"]) for r in json.loads(done.stdout)} == {("error", None)}


@pytest.mark.parametrize("agents", ["hare", "hare,", "hare,nobody"])
def test_a_wrong_list_of_agents_starts_nothing(peon, agents):
    assert peon("race", "--agents", agents, "Go").returncode == 2
    assert peon.json("threads", "--json") == []


def test_a_signal_stops_the_checks(peon, tmp_path):
    (file := tmp_path / "pids").touch()
    race = peon.start(*RACE, "--check", f"echo $$ >> {file}; exec sleep 300", SIGN)
    pids = pids_in(file, 2)

    race.send_signal(signal.SIGTERM)

    assert race.communicate()[0].count("check stopped") == 2
    assert race.returncode == 130
    assert all(map(is_gone, pids))


def test_a_race_goes_on_after_a_quit_and_another_window_shows_it(peon, project, tmp_path):
    (project / ".peon.toml").write_text(f'check = "{RIGHT_ANSWER}"\n')
    peon("trust")
    with Terminal(PEON, project) as terminal:
        terminal.until("Ask hare")
        terminal.type(f"/race {SIGN} && wait {tmp_path / 'go'}\r")
        terminal.until("Start 3 racers")
        terminal.type("\r")
        terminal.until("3 working")
        terminal.type("\x11")
        terminal.until("work on in the background")
        terminal.type("\r")
        assert terminal.exit_status() == 0
    (tmp_path / "go").touch()
    for thread in peon.json("threads", "--json"):
        assert peon("wait", thread["id"]).returncode == 0

    with Terminal(PEON, project, size=(80, 24)) as terminal:
        terminal.until("Ask hare")
        terminal.type("/scoreboard\r")
        terminal.until(lambda: re.search(r"hare +✓ check passed", terminal.text))
        terminal.until(lambda: re.search(r"snail +✗ check failed", terminal.text))


def test_a_race_survives_a_kill(peon, project, tmp_path):
    """One racer is in its check, and the other still in its turn."""
    (file := tmp_path / "pids").touch()
    stall = f"{{ echo $$ >> {file}; exec sleep 300; }}"
    prompt = f"{SIGN} && run [ $WHO = hare ] || {stall}"
    check = f"test -e {tmp_path}/again || {stall}; {RIGHT_ANSWER}"
    race = peon.start(*RACE, "--check", check, prompt)
    pids = pids_in(file, 2)

    race.kill()
    eventually(lambda: all(map(is_gone, pids)))
    (tmp_path / "again").touch()

    ids = {thread["agent"]: thread["id"] for thread in peon.json("threads", "--json")}
    assert peon("wait", ids["hare"]).returncode == 0
    assert "cut short" in peon("wait", ids["snail"]).stderr
    assert peon.messages(ids["hare"], "tool_result")[-1].endswith("hare\n")
    assert peon("run", "--thread", ids["snail"], "Continue.").returncode == 0
    assert peon.messages(ids["snail"], "tool_result")[-1] == "snail\n"
    assert peon("keep", ids["hare"], "--yes").returncode == 0
    assert (project / "answer.txt").read_text() == "hare\n"
