"""What real agent processes do wrong, through the whole core."""

import asyncio
import json
import os
import signal
from dataclasses import replace
from pathlib import Path

import pytest

from peon_tui.domain.commands import InterruptTurn, UpdateThread
from peon_tui.domain.messages import ToolCall
from peon_tui.domain.state import Idle, Settings
from peon_tui.providers import agent_process, json_lines
from peon_tui.providers.request_parts import is_routine_edit
from tests.cli.conftest import eventually, is_gone
from tests.driving import at_rest, said, send, start_thread


def with_flags(core, *flags, name="scripted"):
    table = core.config.agents["scripted"]
    core.config.agents[name] = replace(table, command=(*table.command, *map(str, flags)))


async def speaking(core, thread_id):
    await core.engine.wait_until(thread_id, lambda thread: thread.open)
    return (await said(core, thread_id))[-1]


async def reply_to(core, thread_id, text):
    await send(core, thread_id, text)
    await at_rest(core, thread_id)
    return (await said(core, thread_id))[-1]


async def test_an_agent_stays_warm_and_a_retired_one_resumes_unnoticed(real_core, project):
    thread_id = await start_thread(real_core, project, None)
    first, second = [json.loads(await reply_to(real_core, thread_id, "status")) for _ in range(2)]
    await real_core.pool.retire(thread_id)
    third = json.loads(await reply_to(real_core, thread_id, "status"))

    assert first["pid"] == second["pid"] != third["pid"]
    assert is_gone(first["pid"])
    assert first["session"] == third["session"]
    assert await said(real_core, thread_id, "Notice") == []


async def test_an_old_process_that_is_slow_to_exit_leaves_its_replacement_alone(real_core, project):
    thread_id = await start_thread(real_core, project, None)
    old = json.loads(await reply_to(real_core, thread_id, "status"))
    os.kill(old["pid"], signal.SIGSTOP)

    _, reply = await asyncio.gather(
        real_core.pool.retire(thread_id), reply_to(real_core, thread_id, "status")
    )

    new = json.loads(reply)
    assert is_gone(old["pid"])
    assert new["session"] == old["session"]
    assert json.loads(await reply_to(real_core, thread_id, "status")) == new


async def test_a_crash_keeps_the_text_shows_why_and_the_next_prompt_works(real_core, project):
    thread_id = await start_thread(real_core, project, "say So far && crash out of luck")

    status = (await at_rest(real_core, thread_id)).status

    assert status.message == "scripted exited with status 3.\nout of luck"
    assert (await said(real_core, thread_id))[0].startswith("So far")
    assert await reply_to(real_core, thread_id, "say Again") == "Again"


@pytest.mark.parametrize("frozen", [False, True], ids=["deaf", "SIGSTOP"])
async def test_an_agent_that_ignores_the_interrupt_goes_with_its_child(real_core, project, frozen):
    thread_id = await start_thread(real_core, project, "hang")
    pids = [int(word) for word in (await speaking(real_core, thread_id)).split()[1:]]
    if frozen:
        os.kill(pids[0], signal.SIGSTOP)

    await real_core.turns.stop(thread_id)

    assert all(map(is_gone, pids))
    assert (await real_core.engine.thread(thread_id)).status == Idle()
    assert await reply_to(real_core, thread_id, "say Again") == "Again"


async def test_an_interrupt_while_the_agent_starts_means_the_turn_never_runs(
    real_core, project, tmp_path
):
    with_flags(real_core, "--start-after", tmp_path / "go", "--log", tmp_path / "log", name="slow")
    slow = await start_thread(real_core, project, "say Never", agent="slow")
    other = await start_thread(real_core, project, "say Meanwhile")
    await at_rest(real_core, other)

    await real_core.turns.stop(slow)
    (tmp_path / "go").touch()

    assert await reply_to(real_core, slow, "say Now") == "Now"
    assert "Never" not in (tmp_path / "log").read_text()


async def test_interrupt_then_send_at_once_answers_the_new_prompt(real_core, project):
    thread_id = await start_thread(real_core, project, "stream 100000 1000")
    await speaking(real_core, thread_id)

    await asyncio.gather(
        real_core.engine.dispatch(InterruptTurn(thread_id=thread_id)),
        send(real_core, thread_id, "say New"),
    )

    await at_rest(real_core, thread_id)
    assert (await said(real_core, thread_id))[1:] == ["New"]
    assert [t.outcome for t in await real_core.store.turns(thread_id)] == [
        "interrupted",
        "completed",
    ]


async def test_a_mode_change_during_a_turn_hangs_nothing(real_core, project):
    thread_id = await start_thread(real_core, project, "say Busy && wait go && ask file")
    await speaking(real_core, thread_id)

    await real_core.engine.dispatch(
        UpdateThread(thread_id=thread_id, settings=Settings(mode="full"))
    )
    (project / "go").touch()

    assert (await at_rest(real_core, thread_id)).outcome == "completed"
    assert (project / "file").exists()


async def test_a_mode_chosen_while_the_agent_starts_governs_the_turn(real_core, project, tmp_path):
    with_flags(real_core, "--start-after", tmp_path / "go", "--log", tmp_path / "log")
    thread_id = await start_thread(real_core, project, "status", mode="full")
    await asyncio.to_thread(eventually, (tmp_path / "log").exists)

    await real_core.engine.dispatch(
        UpdateThread(thread_id=thread_id, settings=Settings(mode="plan"))
    )
    (tmp_path / "go").touch()

    await at_rest(real_core, thread_id)
    assert json.loads((await said(real_core, thread_id))[0])["mode"] == "plan"


async def test_an_agent_that_hangs_as_it_starts_is_replaced_after_an_interrupt(
    real_core, project, tmp_path
):
    with_flags(real_core, "--start-after", tmp_path / "go", "--log", tmp_path / "log")
    thread_id = await start_thread(real_core, project, "say Never")
    await asyncio.to_thread(eventually, (tmp_path / "log").exists)

    await real_core.turns.stop(thread_id)
    (tmp_path / "go").touch()

    assert await reply_to(real_core, thread_id, "say Now") == "Now"
    assert (tmp_path / "log").read_text().count('"initialize"') == 2


async def test_noise_and_a_20_mb_line_do_not_end_the_turn(real_core, project):
    thread_id = await start_thread(real_core, project, "noise && bulk 20 && say Survived")

    assert (await at_rest(real_core, thread_id)).outcome == "completed"
    results = [entry.result for entry in await real_core.store.entries(thread_id) if entry.result]
    assert len(results[-1].text) < 500_000
    whole = Path(results[-1].text.rpartition("20 MB text is left out. All of it is in ")[2])
    assert whole.read_text() == "x" * 20_000_000
    assert await said(real_core, thread_id) == ["refused with -32601", "Survived"]

    await real_core.threads.delete(thread_id)
    assert not whole.exists()


async def test_output_is_followed_only_so_far(real_core, project, monkeypatch):
    monkeypatch.setattr(agent_process, "MAX_OUTPUT_SIZE", 10)
    thread_id = await start_thread(real_core, project, "spew 2 && say Survived")

    await at_rest(real_core, thread_id)
    outputs = [entry.output for entry in await real_core.store.entries(thread_id) if entry.output]
    assert outputs == ["x" * 10 + agent_process.OUTPUT_CUT]


async def test_a_line_past_the_limit_fails_clearly_and_the_thread_goes_on(
    real_core, project, monkeypatch
):
    monkeypatch.setattr(json_lines, "MAX_LINE_BYTES", 1_000_000)
    thread_id = await start_thread(real_core, project, "bulk 2")

    assert "over 1 MB" in (await at_rest(real_core, thread_id)).status.message
    assert await reply_to(real_core, thread_id, "say Again") == "Again"


async def test_a_lost_session_gets_the_conversation_handed_over(real_core, project):
    with_flags(real_core, "--lose-sessions")
    thread_id = await start_thread(real_core, project, None)
    await reply_to(real_core, thread_id, "say The heron")
    await real_core.pool.retire(thread_id)

    assert "scripted: The heron" in await reply_to(real_core, thread_id, "echo")


async def test_a_missing_agent_says_how_to_install_it(real_core, project):
    thread = await at_rest(real_core, await start_thread(real_core, project, agent="codex"))

    assert "npm install -g @openai/codex" in thread.status.message


async def test_a_trusted_wrapper_gives_the_agent_its_environment(real_core, project):
    (project / ".peon.toml").write_text("wrapper = \"env 'BIRD=grey heron'\"")
    await real_core.projects.trust(str(project))

    await at_rest(real_core, await start_thread(real_core, project, "run echo $BIRD > bird"))

    assert (project / "bird").read_text() == "grey heron\n"


@pytest.mark.parametrize(
    ("path", "routine"),
    [("src/a.py", True), ("../a", False), ("out/a", False), (".git/hooks/a", False), ("/a", False)],
)
def test_only_an_edit_to_an_ordinary_file_in_the_folder_is_routine(project, path, routine):
    (project / "out").symlink_to(project.parent)
    call = ToolCall(call_id="c", name="Edit", kind="edit", paths=["a.py", path])

    assert is_routine_edit(call, str(project)) == routine


async def test_a_turns_end_does_not_wait_for_the_next_frame(real_core, project, monkeypatch):
    monkeypatch.setattr("peon_tui.domain.frame_clock.FRAME_SECONDS", 10**9)
    thread_id = await start_thread(real_core, project, None)

    assert (await reply_to(real_core, thread_id, "stream 5 200")).split()[-1] == "w4"
