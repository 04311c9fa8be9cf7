"""The manual's shell examples, run as they are written, with a scripted agent."""

import contextlib
import json
import shutil
import sqlite3
import sys

from tests.manual import shell
from tests.manual.pages import ROOT, example, fields_in_table, runs

QUIT = "\x11"


@runs(example("README", "make run"))
def test_make_run_opens_the_demo_when_no_agent_is_installed(newcomer, example):
    """Only the first line: the second is this suite, and tests/install does the third."""
    clone = newcomer.repo
    (newcomer.home / ".config/peon/config.toml").unlink()
    for name in ("Makefile", "pyproject.toml"):
        shutil.copy2(ROOT / name, clone.root)
    clone.write({".venv/bin/pip": "", ".venv/.installed": ""})
    shell.write_program(clone.root / ".venv/bin/python", sys.executable)
    shutil.copy(newcomer.programs / "peon", clone.root / ".venv/bin")

    with newcomer.start(example.text.splitlines()[0]) as terminal:
        terminal.until("One of the tests fails")
        terminal.type(QUIT)
        assert terminal.exit_status() == 0


@runs(example("first-day", "peon trust"))
def test_a_first_task_lands_after_its_check(newcomer, example):
    assert "+++ b/fix.txt" in newcomer.run(example.text)
    assert_landed(newcomer, "fix.txt")


@runs(example("first-day", "peon status"))
def test_several_tasks_land_one_after_another(reader, example):
    assert "Ready to land" in reader.run(example.text)
    assert_landed(reader, "add.txt", "document.txt")


@runs(example("first-day", "--until-pass"))
def test_a_task_lands_with_nobody_there(reader, example):
    reader.run(example.text)
    assert_landed(reader, "upgrade.txt")


@runs(example("README", "--until-pass"), example("loops", "--until-pass"))
def test_a_loop_is_reviewed_and_lands(reader, example):
    reader.install_agents("codex")
    reader.run("peon run --agent codex --mode plan Hello")  # an ACP agent must have run to review

    thread_id = reader.run(example.text).split()[0]
    reader.run(f"peon wait {thread_id}")

    [written] = reader.repo.root.glob("*.txt")
    assert_landed(reader, written.name)
    _, review = reader.sent_to("codex")
    assert f"+{written.read_text().strip()}" in review


def assert_landed(reader, *files):
    assert {path.name for path in reader.repo.root.glob("*.txt")} == set(files)
    assert all(set(files[: last + 1]) in reader.checked() for last in range(len(files)))
    assert reader.repo.git("status", "--porcelain") == ""
    assert len(reader.repo.git("worktree", "list").splitlines()) == 1


@runs(example("acp", "peon login"))
def test_logging_in_options_and_importing(reader, example):
    reader.install_agents("cursor", "kilo", "opencode")

    printed = reader.run(f"{example.text}peon threads")

    assert reader.sent_to("cursor", "authenticate")
    assert '"debug"' in reader.sent_to("kilo", "session/set_config_option")[-1]
    assert "An old question" in printed


@runs(example("agents", "peon --agent"))
def test_the_window_opens_with_an_agent_and_a_mode(reader, example):
    reader.install_agents("codex")
    with reader.start(example.text) as terminal:
        terminal.until("codex · default model · edits")
        terminal.type(QUIT)
        assert terminal.exit_status() == 0


@runs(example("board", "peon status"))
def test_listing_what_can_be_merged(reader, example):
    reader.install("jq")
    reader.run("peon run --worktree Unchecked; peon run --worktree Checked; peon check ID")

    assert reader.run(example.text).split() == [(reader.home / "thread").read_text()]

    status = json.loads(reader.run("peon status --json"))[0]
    thread = json.loads(reader.run("peon threads --json"))[0]
    assert status.keys() == thread.keys() | fields_in_table("board", "Field")


@runs(example("command-line", "git diff |"))
def test_a_prompt_from_a_pipe_and_a_detached_turn(reader, example):
    reader.repo.write({"README.md": "My own edit.\n"})

    assert "+Upgrade pydantic" in reader.run(example.text)
    assert "My own edit." in reader.sent_to("claude")[0]


@runs(example("git", "peon undo"))
def test_diff_undo_and_redo(reader, example):
    reader.run("peon run Fix")
    diff, undo, redo = example.text.splitlines()

    assert "+Fix" in reader.run(diff)
    reader.run(undo)
    assert not reader.repo.has("fix.txt")
    reader.run(redo)
    assert reader.repo.has("fix.txt")


@runs(example("moving", "peon fork"))
def test_a_thread_changes_agent_and_is_forked(reader, example):
    reader.install_agents("codex")

    reader.run(f"peon run 'Fix the retry'\n{example.text}")

    assert "Fix the retry" in reader.sent_to("codex")[0]
    threads = json.loads(reader.run("peon threads --json"))
    assert sorted(thread["agent"] for thread in threads) == ["claude", "codex"]


@runs(example("permissions", "peon allow"))
def test_a_rule_is_added_listed_and_revoked(reader, example):
    allow, listing, revoke = example.text.splitlines()
    reader.run(allow)
    assert "pytest *" in reader.run(listing)
    reader.run(revoke)
    assert "pytest *" not in reader.run(f"{listing} 2>/dev/null")


@runs(example("prompts", "$ARGUMENTS"))
def test_a_template_takes_its_arguments(reader, example):
    reader.repo.write({".peon/prompts/bug.md": example.text})
    reader.run('peon run "/bug the retry never stops"')
    assert reader.repo.read("reproduce.txt").endswith("then fix it: the retry never stops\n")


@runs(example("prompts", "peon carry-out"))
def test_a_plan_is_carried_out_by_another_agent(reader, example):
    reader.install_agents("codex")
    reader.run("peon run --detach --mode plan Plan > ~/thread; peon wait ID")

    printed = reader.run(f"{example.text}peon wait ID; peon diff ID")

    assert reader.repo.read("plan.md") == "Simplify the retry\n"
    assert "+++ b/simplify.txt" in printed
    assert reader.sent_to("codex") and not reader.repo.has("simplify.txt")


@runs(example("race", "claude,codex"))
def test_a_race_prints_its_scoreboard(reader, example):
    reader.install_agents("codex")
    assert reader.run(example.text).count("passed") >= 2
    assert reader.checked() == [{"fix.txt"}] * 2


@runs(example("race", "peon keep"))
def test_a_script_keeps_a_racer_that_passed(reader, example):
    reader.install("jq")
    reader.install_agents("codex")

    reader.run(example.text)

    assert reader.repo.read("fix.txt") == "Fix the flaky test\n"
    racers = json.loads(reader.repo.read("race.json"))
    assert [racer.keys() for racer in racers] == [fields_in_table("race", "Field of `--json`")] * 3


@runs(example("store", "sqlite3"))
def test_a_backup_holds_the_threads(reader, example):
    reader.install("sqlite3")
    reader.run(f"peon run Fix\n{example.text}")
    with contextlib.closing(sqlite3.connect(reader.repo.root / "copy.db")) as copy:
        assert copy.execute("SELECT count(*) FROM threads").fetchone() == (1,)


@runs(example("troubleshooting", "peon doctor"))
def test_doctor_checks_the_agent_git_and_the_store(newcomer, example):
    with newcomer.start(example.text) as terminal:
        assert terminal.exit_status() == 0, terminal.text
    assert all(f"✓ {name}" in terminal.output.decode() for name in ("claude", "git", "store"))


@runs(example("worktrees", "peon update"))
def test_a_worktree_is_updated_and_merged(reader, example):
    first, rest = example.text.split("\n", 1)
    reader.run(first)
    reader.repo.commit({"newer.md": "The base has moved.\n"})

    assert "+Fix the flaky test" in reader.run(rest)

    assert_landed(reader, "fix.txt")


@runs(example("worktrees", "peon commit"))
def test_three_ways_to_commit(reader, example):
    plain, described, on_a_branch = example.text.splitlines()
    ways = [
        (plain, "main", "Add"),
        (described, "main", "A drafted message"),
        (on_a_branch, "fix/login", "Fix"),
    ]
    for prompt, (command, branch, message) in zip(["Add", "Mend", "Fix"], ways, strict=True):
        reader.run(f"peon run {prompt}\n{command}")
        commit = reader.repo.git("log", "-1", "--format=%s", "--name-only", branch)
        assert commit.split("\n\n") == [message, f"{prompt.lower()}.txt"]
    assert not reader.repo.has("fix.txt")


@runs(example("terminals", "set -s"))
def test_tmux_takes_its_settings(newcomer, example):
    newcomer.install("tmux")
    (newcomer.home / "tmux.conf").write_text(example.text)
    script = r"start-server \; source-file ~/tmux.conf \; show -s escape-time"
    # With no session, the server exits by itself. Its socket's path must be short.
    assert "escape-time 10" in newcomer.run(f"tmux -S socket -f /dev/null {script}")
