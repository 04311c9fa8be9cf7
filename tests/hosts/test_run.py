"""`peon run --host` over a link that drops."""

import asyncio
import random
from argparse import Namespace
from dataclasses import replace

import pytest

from peon_tui.cli.commands import run
from peon_tui.domain.messages import Prompt
from peon_tui.domain.provider_events import TextDelta, TurnComplete
from peon_tui.wiring import hosts
from tests.driving import at_rest, said
from tests.hosts.conftest import HOSTS
from tests.hosts.relay import until


@pytest.fixture
async def running(config, relay, far, site, monkeypatch):
    """Start a run of thread `abc`. `stops` has its Ctrl+C, and `told` its news of the link."""
    trial = Namespace(stops=[], told=[])
    monkeypatch.setattr(run, "on_signals", trial.stops.append)
    monkeypatch.setattr(asyncio.get_running_loop(), "add_signal_handler", lambda *_: None)
    setup = await far.projects.new_setup(str(site))

    async def follow():
        with_hosts = replace(config, hosts=HOSTS)
        async with hosts.open_host(with_hosts, "box", tell=trial.told.append) as host:
            args = Namespace(host="box", json=False, timeout=None, detach=False)
            return await run._TurnFollower(host.api, "abc", Prompt(text="Go"), args).follow(setup)

    trial.start = lambda: asyncio.create_task(follow())
    return trial


async def test_a_run_prints_its_reply_once_through_many_cuts(
    running, relay, far, far_adapter, capfd
):
    chance, words, status = random.Random(5), [], running.start()
    await far_adapter.called("start_session")
    while relay.links < 15:
        relay.cut_after = relay.cut_after or chance.randrange(1, 4_000)
        words.append(f"{len(words)} ")
        far_adapter.feed("abc", TextDelta(text=words[-1]))
        await asyncio.sleep(0.003)
    relay.cut("No route to host")
    far_adapter.feed("abc", TextDelta(text="End"), TurnComplete())
    await at_rest(far, "abc")
    relay.restore()

    assert await status == 0
    assert capfd.readouterr().out == "".join(words) + "End\n"
    assert await said(far, "abc", "UserText") == ["Go"]
    assert running.told[0].startswith("Lost the link to box")
    assert running.told[-1] == "box is back."


async def test_ctrl_c_does_not_wait_for_a_host_that_is_away(running, relay, far, far_adapter):
    status = running.start()
    await far_adapter.called("start_session")
    relay.cut("No route to host")
    await until(lambda: running.told)

    running.stops[0]()

    assert await status == 130
    assert (await far.threads.get("abc")).busy


async def test_a_run_gives_up_on_a_host_that_stays_away(
    running, relay, far_adapter, monkeypatch, capfd
):
    monkeypatch.setattr(hosts, "COMMAND_PATIENCE_SECONDS", 0.05)
    status = running.start()
    await far_adapter.called("start_session")

    relay.cut("No route to host")

    assert await status == 1
    assert "box did not come back" in capfd.readouterr().err
