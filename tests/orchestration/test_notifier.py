import asyncio
import json
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from peon_tui.config import ConfigError, load_config
from peon_tui.domain import provider_events as pe
from peon_tui.domain.commands import ScheduleContinuation
from peon_tui.domain.requests import Answer, Approval
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, said, send, start_thread
from tests.landing import until

ASKS = pe.AwaitingApproval(request=Approval(id="r", call=pe.ToolCall(call_id="c", name="Run")))


@pytest.fixture
def log(tmp_path):
    (log := tmp_path / "notices").touch()
    return log


@pytest.fixture
async def opened(config, log, adapter, core):
    """Opens a peon that notifies. `core` is a second one, and leaving waits for the command."""

    def opened(command=f"cat >> {log}", after=0):
        notifying = replace(config, notify=("sh", "-c", command), notify_after=after)
        return open_local_api(notifying, adapter.build)

    return opened


def events(log):
    return [json.loads(line)["event"] for line in log.read_text().splitlines()]


async def take_turn(core, adapter, thread_id, *output):
    adapter.feed(thread_id, *output)
    await send(core, thread_id, "Go")
    await at_rest(core, thread_id)


@pytest.mark.parametrize(
    ("ending", "event"),
    [
        (pe.TurnComplete(), "finished"),
        (pe.Error(message="secret"), "failed"),
        (pe.Error(message="secret", kind="rate_limit"), "limit"),
    ],
)
async def test_an_ending_is_sent_once_without_content(opened, adapter, project, log, ending, event):
    async with opened() as owner, opened():
        id = await start_thread(owner, project, None, title="Task")
        await take_turn(owner, adapter, id, pe.TextDelta(text="secret"), ending)
        await owner.checks.run(id, "true")

    [notice] = map(json.loads, log.read_text().splitlines())
    assert notice.pop("host")
    assert notice == {"event": event, "thread_id": id, "title": "Task", "project": str(project)}


async def test_only_the_last_of_a_queue_is_sent_and_no_interrupt(opened, adapter, project, log):
    async with opened() as owner:
        id = await start_thread(owner, project)
        await send(owner, id, "Next")
        adapter.feed(id, pe.TurnComplete(), pe.TurnComplete())
        await owner.turns.wait(id)
        await send(owner, id, "Last")
        await owner.turns.stop(id)
    assert events(log) == ["finished"]


@pytest.mark.parametrize(("after", "sent"), [(0, ["needs_you"]), (60, [])])
async def test_a_request_is_sent_only_if_it_waits(opened, adapter, project, log, after, sent):
    async with opened(after=after) as owner:
        adapter.feed(id := await start_thread(owner, project), ASKS)
        await until(owner, id, lambda thread: thread.requests)
        while events(log) != sent:
            await asyncio.sleep(0.01)
        await owner.turns.answer(id, "r", Answer(verdict="allow"))
        await owner.turns.stop(id)
    assert events(log) == sent


async def test_a_thread_that_another_window_shows_is_not_sent(opened, adapter, project, log):
    async with opened() as owner:
        id = await start_thread(owner, project, None)
        async with opened() as window:
            window.host.watch([id])
            await take_turn(owner, adapter, id, pe.Error(message="seen"))
        await take_turn(owner, adapter, id, pe.TurnComplete())
    assert events(log) == ["finished"]


async def test_a_slow_command_holds_up_no_turn_and_its_failure_is_shown(
    opened, core, adapter, project, tmp_path
):
    async with opened(f"until test -e {tmp_path}/go; do sleep 0.02; done; exit 3") as owner:
        id = await start_thread(owner, project, None)
        for _ in range(2):
            await take_turn(owner, adapter, id, pe.TurnComplete())
        (tmp_path / "go").touch()
    assert await said(core, id, "Notice") == ["The notify command in config.toml failed."] * 2


@pytest.mark.parametrize(
    "line",
    [
        'notify = "x"',
        "notify = [1]",
        "notify_after = -1",
        "notify_after = nan",
        "notify_after = true",
    ],
)
def test_a_wrong_setting_is_named(config, line):
    config.paths.config_file.write_text(line)
    with pytest.raises(ConfigError, match=f"{line.split()[0]} must be"):
        load_config(config.paths)


@pytest.mark.parametrize("moment", ["closing", "closed", "sending"])
async def test_a_killed_peons_notice_is_sent_once_by_the_next(opened, project, log, moment):
    command = [sys.executable, "-m", "tests.killed_notifier", project, moment]
    assert subprocess.run(command, cwd=Path(__file__).parents[2]).returncode == -signal.SIGKILL

    for _ in range(2):
        async with opened() as one, opened() as other:
            one.host.take_up()
            other.host.take_up()
            await one.turns.wait("0123456789ab")
        assert events(log) == ["finished"]


async def test_a_wait_that_is_long_overdue_is_called_off_with_one_notice(
    opened, core, adapter, project, log
):
    id = await start_thread(core, project, None)
    await take_turn(core, adapter, id, pe.Error(message="Used up.", kind="rate_limit"))
    await core.engine.dispatch(ScheduleContinuation(thread_id=id, due=1.0))

    async with opened() as one, opened() as other:
        one.host.take_up()
        other.host.take_up()
        await until(one, id, lambda thread: thread.continue_at is None)
        while not events(log):
            await asyncio.sleep(0.01)
    assert events(log) == ["needs_you"]
