"""The real agents race on a failing test, and review each other's work."""

import os
from unittest import mock

import pytest

from peon_tui.config import Paths, load_config
from peon_tui.wiring.local_api import open_local_api
from tests.agents.stub import Edit, Read, Say, Write
from tests.driving import at_rest, start_thread
from tests.racing import check_output, finish_race, start_race

APIS = {"claude": "anthropic", "codex": "responses", "opencode": "completions"}
BROKEN = "    return a - b"
ATTEMPTS = {"claude": "    return a * b", "codex": "    return a + b", "opencode": "    return a"}
TEST = "from calc import add\n\nassert add(2, 3) == 5, f'add(2, 3) gave {add(2, 3)}'\n"


@pytest.fixture
async def core(sandbox):
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        async with open_local_api(load_config(Paths.of_user())) as core:
            yield core


async def test_three_agents_race_on_a_failing_test_and_one_is_kept(core, model, sandbox):
    project = sandbox.project
    sandbox.commit("calc.py", f"def add(a, b):\n{BROKEN}\n")
    sandbox.commit(".peon.toml", 'check = "python3 test_calc.py"\n')
    (project / "test_calc.py").write_text(TEST)
    await core.projects.trust(str(project))
    for agent, api in APIS.items():
        edit = Edit("calc.py", BROKEN, ATTEMPTS[agent])
        model.script(Read("calc.py"), edit, Say("Done."), api=api)

    race = await start_race(core, project, "Make the test pass", check=None, agents=list(APIS))
    claude, codex, opencode = racers = await finish_race(core, race)

    assert [racer.check.verdict for racer in racers] == ["failed", "passed", "failed"]
    assert "add(2, 3) gave 2" in await check_output(core, opencode)
    await core.checks.send_failure(claude.id)
    await at_rest(core, claude.id)
    assert "add(2, 3) gave 6" in model.requests[-1].prompt

    await core.races.keep(codex.id)

    assert sandbox.git("status", "--porcelain", "--ignored") == " M calc.py\n?? test_calc.py\n"
    assert (project / "calc.py").read_text() == "def add(a, b):\n    return a + b\n"
    assert (project / "test_calc.py").read_text() == TEST
    assert sandbox.git("branch") == "* main\n"
    assert len(sandbox.git("worktree", "list").splitlines()) == 1


@pytest.mark.parametrize(("author", "reviewer"), [("claude", "codex"), ("codex", "claude")])
async def test_a_reviewer_changes_nothing_and_the_author_hears_it(
    core, model, sandbox, author, reviewer
):
    notes = sandbox.project / "notes.txt"
    await core.projects.trust(str(sandbox.project))
    model.script(Read(str(notes)), Edit(str(notes), "two", "TWO"), Say("Done."))
    author_id = await start_thread(core, sandbox.project, "Shout", agent=author, mode="edits")
    await at_rest(core, author_id)

    model.script(Write(str(sandbox.project / "meddled.txt"), "x\n"), Say("Line 3 still whispers."))
    reviewer_id = await core.second_opinions.ask(author_id, reviewer)
    await at_rest(core, reviewer_id)
    assert "-two\n+TWO" in model.requests[-1].text
    assert sandbox.git("status", "--porcelain") == " M notes.txt\n"

    await core.second_opinions.send_findings(reviewer_id)
    await at_rest(core, author_id)
    assert model.requests[-1].api == APIS[author]
    assert "Line 3 still whispers." in model.requests[-1].prompt
