"""Sessions that the real agents wrote are imported into another store, and go on from there."""

import asyncio
import os
import shutil

import pytest

from peon_tui.domain.commands import RewindThread
from peon_tui.domain.messages import AssistantText, ToolCall, UserText
from tests.agents.stub import Delegate, Edit, Read, Run, Say, Think
from tests.agents.stub.server import SIDE_REPLY

pytestmark = pytest.mark.parametrize("agent", ["claude", "codex"])


async def run_import(peon):
    imports = peon.core.importer
    return [report.result async for report in imports.run(await imports.find())]


async def start_afresh(peon):
    """As if the conversations so far had been had without peon."""
    await peon.stop()
    shutil.rmtree(peon.core.store.folder)
    await peon.start()


async def run_quietly(*command, **options):
    quiet = {"stdin": asyncio.subprocess.DEVNULL, "stdout": asyncio.subprocess.DEVNULL}
    return await (await asyncio.create_subprocess_exec(*command, **quiet, **options)).wait()


async def rewind_and_say(peon, kept, prompt):
    """Claude Code leaves the old branch in its file. Codex starts one that points into the old."""
    session = kept.sessions[peon.agent]
    if peon.agent == "claude":
        await peon.restart()
        flags = "--print", f"--resume={session.id}", f"--resume-session-at={session.anchor}"
        assert await run_quietly("claude", *flags, prompt, cwd=kept.cwd) == 0
    else:
        await peon.order(RewindThread, size=kept.size, sessions={"codex": session.but(fork=True)})
        await peon.turn(prompt)


def outline(peon):
    kinds = UserText | AssistantText | ToolCall
    return [(e.message.type, e.message.text) for e in peon.entries if isinstance(e.message, kinds)]


async def test_a_conversation_is_imported_in_order_and_continues(peon, model, sandbox):
    notes = str(sandbox.project / "notes.txt")
    model.script(
        [Think("Hm."), Read(notes)], [Edit(notes, "two", "2")], [Run("echo hi")], Say("Ok.")
    )
    await peon.turn("Edit", mode="full")
    edited = outline(peon)
    model.script(Say(SIDE_REPLY))
    await peon.turn("/compact")
    model.clear_script()
    model.script(Say("Helped."), when="Help me")
    model.script([Delegate("Help me")], Say("Delegated."), when="Pass it on")
    await peon.turn("Pass it on")
    kept = peon.thread
    await peon.turn("Regretted")
    model.script(Say("The last word."), when="Last")
    await rewind_and_say(peon, kept, "Last")
    session = peon.thread.sessions[peon.agent].id
    await start_afresh(peon)

    assert set(await run_import(peon)) == {"imported"}

    [thread] = [t for t in await peon.core.store.threads() if t.sessions[t.agent].id == session]
    await peon.follow(thread.id)
    assert outline(peon)[: len(edited)] == edited
    prompts = [prompt.text for prompt in peon.messages(UserText) if prompt.text != "/compact"]
    assert prompts == ["Edit", "Pass it on", "Last"]
    [subagent] = peon.calls("agent")
    assert [e.message.text for e in peon.entries if e.parent == subagent.index] == ["Helped."]
    [edit] = peon.calls("edit")
    assert "+2" in (edit.result.diffs or edit.message.diffs)[0].patch

    await peon.turn("Go on")
    assert "The last word." in model.requests[-1].said
    assert "<earlier>" not in model.requests[-1].prompt
    assert peon.thread.sessions[peon.agent].id == session
    assert set(await run_import(peon)) == {"unchanged"}


async def test_an_imported_thread_forks_in_the_agents_own_way(peon, model):
    model.script(Say("Kept answer."), Say("Later answer."))
    await peon.turn("Kept question")
    await peon.turn("Later question")
    await start_afresh(peon)
    await run_import(peon)

    [thread] = await peon.core.store.threads()
    await peon.follow(await peon.core.forks.fork(thread.id, 1))
    await peon.turn("Forked question")

    assert model.requests[-1].said == ["Kept answer."]


async def test_a_turn_had_outside_peon_joins_the_thread(peon, model, agent):
    async def without_a_screen(command, folder, env):
        """The command that opens the app, made to run one prompt instead."""
        program, *resume = command
        words = ["--print", *resume] if agent == "claude" else ["exec", "resume", resume[-1]]
        return await run_quietly(program, *words, "There", cwd=folder, env=env)

    model.script(Say("One."), Say("Two."), Say("Three."))
    await peon.turn("Here")

    assert await peon.core.agent_apps.open(peon.thread.id, without_a_screen) == (os.EX_OK, 1)

    await peon.turn("Here again")
    assert [text for _, text in outline(peon)] == [
        *("Here", "One."),
        *("There", "Two."),
        *("Here again", "Three."),
    ]
    assert model.requests[-1].said == ["One.", "Two."]
    assert "<earlier>" not in model.requests[-1].prompt


@pytest.mark.parametrize("warm", [False, True], ids=["cold", "warm"])
async def test_a_turn_had_outside_peon_joins_before_the_next_prompt(peon, model, agent, warm):
    if warm and agent == "codex":
        pytest.skip("Codex lets no other process into a session that it has open")
    model.script(Say("One."), Say("Two."), Say("Three."))
    await peon.turn("Here")
    if not warm:
        await peon.restart()
    session = peon.thread.sessions[agent].id
    words = ["--print", f"--resume={session}"] if agent == "claude" else ["exec", "resume", session]
    assert await run_quietly(agent, *words, "There", cwd=peon.thread.cwd) == 0

    await peon.core.importer.refresh(peon.thread.id)
    await peon.turn("Here again")

    assert [prompt.text for prompt in peon.messages(UserText)] == ["Here", "There", "Here again"]
    assert model.requests[-1].said == ["One.", "Two."]
