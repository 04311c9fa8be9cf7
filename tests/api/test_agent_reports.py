"""Limits, background tasks, secrets and withdrawn replies, from the adapter to a front end."""

import asyncio
import sys
import time

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import PeonError
from peon_tui.domain.limits import LimitWindow, PlanLimits
from peon_tui.domain.messages import AssistantText, Notice
from peon_tui.domain.requests import Answer, Question, Questions
from peon_tui.orchestration.agent_reports import AgentReports
from peon_tui.wiring import open_api
from peon_tui.wiring.local_api import open_local_api

END = pe.TurnComplete()


@pytest.fixture
def home(home):
    with (home / ".config/peon/config.toml").open("a") as file:
        file.write(f'[agents.work]\ncommand = ["{sys.executable}"]\n')
    return home


def limits(used, **fields):
    window = LimitWindow(name="5h", used_percent=used, resets_at=time.time() + 3600)
    return pe.LimitsReported(limits=PlanLimits(at=time.time(), windows=(window,), **fields))


async def messages(api, thread_id, kind):
    entries = await api.transcripts.entries(thread_id, 0, 100)
    return [entry.message for entry in entries if isinstance(entry.message, kind)]


async def test_each_login_has_its_own_limits_and_is_warned_once(api, core, finished):
    heard = asyncio.Queue()
    api.usage.on_limits(lambda agent, plan: heard.put_nowait((agent, plan.tightest.percent)))
    threads = [await finished(limits(91), END), await finished(limits(95), END)]
    threads.append(await finished(limits(92), END, agent="work"))

    assert [len(await messages(api, each, Notice)) for each in threads] == [1, 0, 1]
    changes = [await heard.get() for _ in threads]
    assert changes == [("scripted", "91%"), ("scripted", "95%"), ("work", "92%")]
    await api.threads.delete(threads[1])
    await core.store.rebuild_projections()
    known = {agent: plan.tightest.percent for agent, plan in (await api.usage.limits()).items()}
    assert known == {"scripted": "95%", "work": "92%"}


@pytest.mark.parametrize("kind", ["limit", "notice"])
async def test_two_processes_that_hear_the_same_at_once_say_it_once(core, config, finished, kind):
    report = limits(91) if kind == "limit" else pe.NoticeOnce(notice=Notice(text="Deprecated"))
    threads = [await core.threads.get(await finished()) for _ in range(2)]
    async with open_local_api(config) as other:
        reports = [AgentReports(each.engine, each.store) for each in (core, other)]
        pairs = zip(reports, threads, strict=True)
        await asyncio.gather(*(each.record(thread, 1, report) for each, thread in pairs))

    assert sum([len(await messages(core, thread.id, Notice)) for thread in threads]) == 1


async def test_a_login_that_turns_to_an_api_key_has_no_limits(api, finished):
    await finished(limits(60), END)
    await finished(pe.LimitsReported(limits=PlanLimits(at=time.time(), subscribed=False)), END)
    assert await api.usage.limits() == {}


async def test_another_process_stops_one_task_of_an_idle_thread(api, adapter, config, finished):
    both = pe.BackgroundChanged(tasks=("serve", "serve", "daily"), ids=("a", "b", ""))
    thread_id = await finished(both, END)
    async with open_api(config) as other:
        stopping = asyncio.create_task(other.tasks.stop(thread_id, "b"))
        assert await adapter.called("stop_task") == [thread_id, "b"]
        adapter.listener.reported(thread_id, both.but(tasks=("serve", "daily"), ids=("a", "")))
        await stopping

    left = await api.tasks.running(thread_id)
    assert [(task.id, task.kind) for task in left] == [("a", "command"), ("", "scheduled")]
    for task_id, refusal in {"b": "may have ended", "": "Ask it to"}.items():
        with pytest.raises(PeonError, match=refusal):
            await api.tasks.stop(thread_id, task_id)


async def test_a_secret_from_another_process_reaches_only_the_agent(api, adapter, config, start):
    request = Questions(questions=(Question(text="Who?"), Question(text="Key?", secret=True)))
    adapter.feed(thread_id := await start(), pe.AwaitingApproval(request=request))
    await api.turns.wait(thread_id)
    answer = Answer(verdict="allow", replies=(("me",), ("hunter2\né",)))
    async with open_api(config) as other:
        with pytest.raises(PeonError, match="at most"):
            await other.turns.answer(
                thread_id, request.id, answer.but(replies=((), ("x" * 20_000,)))
            )
        await other.turns.answer(thread_id, request.id, answer)

    assert (await adapter.called("answer"))[2].replies == answer.replies
    [notice] = await messages(api, thread_id, Notice)
    assert notice.text == "Who? → me\nKey? → (secret)"
    files = [path for path in config.paths.data.rglob("*") if path.is_file()]
    assert files and not any(b"hunter2" in path.read_bytes() for path in files)


async def test_a_withdrawn_reply_is_no_longer_a_reply(api, core, finished):
    events = [pe.TextDelta(text="Kept"), pe.MessageBreak(key="a")]
    events += [pe.TextDelta(text="Dropped"), pe.MessageBreak(key="b")]
    events += [pe.MessagesWithdrawn(keys=("b", "unknown"))] * 2
    thread_id = await finished(*events, pe.TextDelta(text="Again"), END)

    for _ in range(2):
        replies = await messages(api, thread_id, AssistantText)
        assert [reply.text for reply in replies] == ["Kept", "Again"]
        assert [notice.detail for notice in await messages(api, thread_id, Notice)] == ["Dropped"]
        await core.store.rebuild_projections()
