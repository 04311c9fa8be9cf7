from peon_tui.config import Paths

COUNTING = "echo x >> {0}; test $(wc -l < {0}) -gt 1"
"""A check that fails only the first time."""


def test_run_and_wait_exit_5_without_progress(peon):
    done = peon("run", "--until-pass", "--check", "false", "write a.txt a")
    assert done.returncode == 5
    assert "Round 2 of 5." in done.stderr and "left the files as they were" in done.stderr
    waited = peon("wait", peon.thread()["id"])
    assert waited.returncode == 5 and "left the files as they were" in waited.stderr


def test_wait_waits_for_the_rounds_and_the_landing(peon, project, tmp_path):
    flags = ["--until-pass", "--land", "merge", "--check", COUNTING.format(tmp_path / "count")]
    assert peon("wait", peon.detached("write a.txt a", *flags)).returncode == 0
    assert (project / "a.txt").read_text() == "a\n"


def test_a_race_that_nobody_passes_exits_5(peon):
    flags = ["--agents", "scripted,scripted", "--check", "false", "--until-pass", "--rounds", "1"]
    done = peon("race", *flags, "write a.txt a")
    assert done.returncode == 5 and "The check fails after 1 round." in done.stderr


def test_run_waits_for_the_agent_that_takes_over(peon):
    file = Paths.of_user().config_file
    script = file.read_text()
    other = script.replace("[agents.scripted]", "[agents.other]")
    file.write_text(f'on_limit = "other"\n{script}{other}')
    done = peon("run", "--agent", "scripted", "fail Rate limit reached")
    assert done.returncode == 0, done.stderr
    assert "other takes over" in done.stderr and peon.thread()["agent"] == "other"


def test_a_loops_flag_needs_the_loop(peon):
    done = peon("run", "--land", "merge", "say hi")
    assert (done.returncode, done.stderr) == (2, "peon: --land goes with --until-pass.\n")
