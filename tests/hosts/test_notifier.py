"""This machine's `notify` command, for a host's threads."""

import contextlib
import json
from dataclasses import replace

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.events import Commit, LoopChanged, TurnFailed
from peon_tui.domain.loops import Loop, LoopEnd
from peon_tui.domain.requests import Approval
from peon_tui.hosts import notifier
from peon_tui.store.watched import WatchedThreads
from peon_tui.wiring.hosts import join_hosts
from tests.driving import at_rest, start_thread
from tests.hosts.conftest import HOSTS, link_is
from tests.hosts.relay import until
from tests.hosts.test_router import thread


@pytest.fixture
def log(tmp_path):
    (log := tmp_path / "notices").touch()
    return log


@pytest.fixture
def notifying(config, log):
    return replace(config, hosts=HOSTS, notify=("sh", "-c", f"cat >> {log}"), notify_after=0)


def notices(log):
    return [json.loads(line) for line in log.read_text().split("\n")[:-1]]


async def test_each_notice_is_sent_once_by_two_windows_and_none_for_a_watched_thread(
    notifying, core, relay, far, far_adapter, site, log
):
    async with contextlib.AsyncExitStack() as stack:
        windows = [await stack.enter_async_context(join_hosts(notifying, core)) for _ in range(2)]
        for window in windows:
            await link_is(window, "connected")
        seen, asking, done = [await start_thread(far, site, text) for text in ("A", "B", "C")]
        (watched := WatchedThreads(notifying.paths.data)).set([seen])
        stack.callback(watched.set, ())

        far_adapter.feed(seen, pe.TurnComplete())
        await at_rest(far, seen)
        request = Approval(id="r", call=pe.ToolCall(call_id="c", name="Run"))
        far_adapter.feed(asking, pe.AwaitingApproval(request=request))
        await until(lambda: notices(log))
        far_adapter.feed(done, pe.TurnComplete())
        for window in windows:
            await window.turns.wait(done)
            await window.hosts._notifier._tasks.finish()

    place = {"project": str(site), "host": "box"}
    assert notices(log) == [
        {"event": "needs_you", "thread_id": asking, "title": "B", **place},
        {"event": "finished", "thread_id": done, "title": "C", **place},
    ]


async def test_a_host_cannot_pile_notices_up(notifying, core, log, monkeypatch):
    monkeypatch.setattr(notifier, "MOST_WAITING", 2)
    long = thread("a", title="x" * 5_000).but(project="box:/etc")
    sender = notifier.HostNotifier(notifying, lambda _: long, pytest.fail)

    for at in range(10):
        sender.hear(Commit("a", long, (TurnFailed.model_construct(at=at),)))
    await sender._tasks.finish()

    assert [len(notice["title"]) for notice in notices(log)] == [notifier.MOST_CHARACTERS] * 2


async def test_a_loops_end_is_sent_and_a_failing_command_is_reported(notifying, core, log):
    failing, told = replace(notifying, notify=("sh", "-c", f"cat >{log}; echo No >&2; false")), []
    looped = thread("a").but(project="box:/etc")
    sender = notifier.HostNotifier(failing, lambda _: looped, told.append)
    loop = Loop.model_construct(end=LoopEnd.model_construct(reason="rounds", passed=False))

    sender.hear(Commit("a", looped, (LoopChanged.model_construct(at=1, loop=loop),)))
    await sender._tasks.finish()

    assert [notice["event"] for notice in notices(log)] == ["limit"]
    assert told == ["The notify command in config.toml failed. No"]
