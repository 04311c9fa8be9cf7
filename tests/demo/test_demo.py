import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from peon_tui.cli.commands.demo import AGENT, RIVAL, prepare_demo
from peon_tui.demo.project import BUG, FIX, SOURCE
from peon_tui.domain.commands import AnswerRequest, InterruptTurn
from peon_tui.domain.requests import Answer
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, said, send, start_thread
from tests.racing import finish_race, start_race


class Visitor:
    def __init__(self, core, launch):
        self.core, self.launch, self.id = core, launch, None
        self.source = Path(launch.folder, SOURCE)

    async def start(self, text=None, **setup):
        folder, agent, draft = self.launch.folder, self.launch.agent, self.launch.draft
        self.id = await start_thread(self.core, folder, text or draft, agent=agent, **setup)

    async def request(self):
        thread = await self.core.engine.wait_until(self.id, lambda t: t.requests or not t.busy)
        return thread.requests[0]

    async def answer(self, verdict):
        request = await self.request()
        answer = AnswerRequest(
            thread_id=self.id, request_id=request.id, answer=Answer(verdict=verdict)
        )
        await self.core.engine.dispatch(answer)
        return request.call

    async def reply(self):
        assert (await at_rest(self.core, self.id)).outcome == "completed"
        return (await said(self.core, self.id))[-1]


@pytest.fixture
async def visitor(config, tmp_path):
    (scratch := tmp_path / "scratch").mkdir()
    staged, launch = await prepare_demo(config, scratch, "0")
    async with open_local_api(staged) as core:
        yield Visitor(core, launch)
    assert not config.paths.data.exists()


async def test_it_really_repairs_a_really_failing_test(visitor):
    await visitor.start()
    assert (await visitor.answer("always")).text == "python -m unittest -v"
    assert "divmod" in (await visitor.answer("allow")).diffs[0].patch
    assert "scripted" in await visitor.reply()

    entries = await visitor.core.store.entries(visitor.id)
    before, after = (e.result for e in entries if e.result and e.result.exit_code is not None)
    assert (before.exit_code, after.exit_code) == (1, 0)
    assert "999 != 1000" in before.text
    assert await said(visitor.core, visitor.id, "ThinkingBlock")
    thread = await visitor.core.engine.thread(visitor.id)
    assert [todo.state for todo in thread.todos] == ["done"] * 3
    subprocess.run([sys.executable, "-m", "unittest"], cwd=visitor.launch.folder, check=True)
    assert (await visitor.core.changes.diff(visitor.id)).added == 3

    await send(visitor.core, visitor.id, "Fix it again")
    assert "nothing to fix" in await visitor.reply()


async def test_it_leads_from_a_worktree_to_a_checked_merge(visitor, home):
    (home / ".gitconfig").write_text("[user]\nuseConfigOnly = true\n[commit]\ngpgSign = true\n")
    await visitor.start(wants_worktree=visitor.launch.worktree, mode="full")
    assert "`/board`" in await visitor.reply()
    assert BUG in visitor.source.read_text()

    merged = await visitor.core.merges.merge(visitor.id, "Deal out the spare cents")

    assert "unittest" in merged.preview.check
    assert FIX in visitor.source.read_text()


async def test_the_hasty_rival_loses_a_race_until_it_is_sent_its_failure(visitor):
    core, folder = visitor.core, visitor.launch.folder
    check = (await core.projects.config(folder)).check
    race = await start_race(core, folder, visitor.launch.draft, check, agents=(AGENT, RIVAL))
    visitor.id, rival = race.racers
    await visitor.answer("always")

    assert [racer.check.verdict for racer in await finish_race(core, race)] == ["passed", "failed"]
    await core.checks.send_failure(rival)
    assert (await at_rest(core, rival)).check.verdict == "passed"


@pytest.mark.parametrize("installed", [True, False])
async def test_the_banner_tells_when_no_agent_is_installed(config, tmp_path, installed):
    _, launch = await prepare_demo(config if installed else replace(config, agents={}), tmp_path)
    assert ("No agent is installed" in launch.banner) != installed


async def test_without_git_it_asks_for_no_worktree(config, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    _, launch = await prepare_demo(config, tmp_path)
    assert not launch.worktree


async def test_a_denied_edit_is_not_made_until_the_visitor_relents(visitor):
    await visitor.start()
    await visitor.answer("always")
    await visitor.answer("deny")
    assert "stopped" in await visitor.reply()
    assert BUG in visitor.source.read_text()
    await send(visitor.core, visitor.id, "continue")
    await visitor.answer("allow")
    await visitor.reply()
    assert FIX in visitor.source.read_text()


async def test_an_interrupt_changes_nothing_and_other_prompts_get_an_honest_answer(visitor):
    await visitor.start(mode="edits")
    await visitor.request()
    await visitor.core.engine.dispatch(InterruptTurn(thread_id=visitor.id))
    assert (await at_rest(visitor.core, visitor.id)).outcome == "interrupted"
    await send(visitor.core, visitor.id, "Write me a poem")
    assert "I am a script" in await visitor.reply()
    assert BUG in visitor.source.read_text()
