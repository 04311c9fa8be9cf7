"""Links that drop, stall and hang."""

import asyncio
import json
import random
import socket
from unittest.mock import Mock

import pytest

from peon_tui import __version__
from peon_tui.api.wire import frames
from peon_tui.api.wire.client import PATIENCE_BEATS
from peon_tui.api.wire.server import serve
from peon_tui.domain.basics import Disconnected, PeonError
from peon_tui.domain.draft import Draft
from peon_tui.domain.messages import Prompt
from peon_tui.domain.provider_events import TextDelta, TurnComplete
from peon_tui.hosts import drafts, remote_host, router
from tests.driving import at_rest, start_thread
from tests.hosts.conftest import HOSTS, link_is
from tests.hosts.relay import Relay, until


async def test_a_hundred_cuts_lose_and_double_nothing(joined, relay, far, far_adapter, start_far):
    chance, heard, words, prompts = random.Random(18), [], [], []
    joined.events.subscribe(lambda commit: heard.extend(commit.events))
    thread_id = await start_far()

    while relay.links <= 100:
        if relay.cut_after is None:
            relay.cut_after = chance.randrange(1, 3_000)
        words.append(f"{len(words)} ")
        far_adapter.feed(thread_id, TextDelta(text=words[-1]))
        if len(prompts) < 20 and chance.random() < 0.2:
            try:
                await joined.turns.send(thread_id, prompt := Prompt(text=f"p{len(words)}"))
                prompts.append(prompt.text)
            except PeonError as refusal:
                assert "Your prompt is kept" in str(refusal)
        await asyncio.sleep(0.003)
    relay.cut_after = None
    await far_adapter.taken(thread_id)
    await far.turns.stop(thread_id)
    await until(lambda: any(event.type == "TurnInterrupted" for event in heard))

    chunks = [event.text for event in heard if event.type == "MessageChunkReceived"]
    assert "".join(chunks) == "".join(words)
    assert len(prompts) > 5
    assert [event.prompt.text for event in heard if event.type == "PromptQueued"] == prompts
    assert [prompt.text for prompt in (await far.threads.get(thread_id)).queue] == prompts


async def test_a_prompt_whose_reply_is_lost_is_sent_once(
    joined, relay, far, start_far, monkeypatch
):
    monkeypatch.setattr(drafts, "SEND_SECONDS", 0)
    thread_id, states = await start_far(), []
    joined.hosts.on_change(states.append)
    relay.passes["down"] = False

    await joined.turns.send(thread_id, Prompt(text="Arrived"))
    while not (await far.threads.get(thread_id)).queue:
        await asyncio.sleep(0.005)
    await joined.turns.send(thread_id, Prompt(text="Behind it"))
    relay.cut("No route to host")
    assert (await link_is(joined, "unreachable")).waiting_prompts == 2
    assert Draft("Behind it") in await joined.drafts.history(thread_id)
    relay.restore()
    await until(lambda: not states[-1].waiting_prompts)

    queue = (await far.threads.get(thread_id)).queue
    assert [prompt.text for prompt in queue] == ["Arrived", "Behind it"]


async def test_a_waiting_prompt_that_is_refused_is_reported(
    joined, relay, far, far_adapter, start_far, monkeypatch
):
    thread_id, told = await start_far(), []
    monkeypatch.setattr(drafts, "SEND_SECONDS", 0)
    joined.hosts.on_problem(told.append)
    far_adapter.feed(thread_id, TurnComplete())
    await at_rest(far, thread_id)
    relay.passes["up"] = False

    await joined.turns.send(thread_id, Prompt(text="Too late"))
    await far.threads.delete(thread_id)
    relay.cut()

    await until(lambda: told)
    assert told[0].startswith("box refused a prompt")


async def test_a_hanging_link_is_noticed_and_holds_up_no_other_thread(
    joined, relay, core, project, start_far, monkeypatch
):
    there, states = await start_far(), []
    monkeypatch.setattr(router, "LIST_SECONDS", 0)
    relay.passes = {"up": False, "down": False}
    here = await start_thread(core, project)
    assert {thread.id for thread in await joined.threads.page()} == {here, there}

    monkeypatch.setattr(frames, "HEARTBEAT_SECONDS", 0.05)
    joined.hosts.on_change(states.append)
    relay.cut()
    await until(lambda: states and states[-1].link == "connected")
    relay.passes = {"up": False, "down": False}

    await until(lambda: any(state.cause == "It has stopped answering." for state in states))
    assert states[-1].lost_at


async def test_silence_is_given_up_on_within_fifteen_seconds(monkeypatch):
    # The last word may come just after a beat, and the program has a second to say why it ended.
    assert (PATIENCE_BEATS + 1) * frames.HEARTBEAT_SECONDS + 1 < 15
    monkeypatch.setattr(frames, "HEARTBEAT_SECONDS", 0)
    near, silent = socket.socketpair()
    with silent:
        link = frames.Link(*await asyncio.open_connection(sock=near))
        await link.keep_alive(PATIENCE_BEATS)

        assert silent.recv(100) == b"\n" * PATIENCE_BEATS
        with pytest.raises(Disconnected, match="stopped answering"):
            await link.receive()


@pytest.mark.parametrize(
    ("refusal", "waits"), [("Connection refused", [0, 1, 2]), ("Permission denied", [60] * 3)]
)
async def test_a_refused_login_is_seldom_tried_again(monkeypatch, refusal, waits):
    async def sleep(seconds):
        if len(slept) == len(waits):
            raise TimeoutError
        slept.append(seconds)

    slept, relay = [], Relay(None)
    relay.cut(refusal)
    monkeypatch.setattr(remote_host, "open_connection", relay.open_connection)
    monkeypatch.setattr(remote_host, "asyncio", Mock(wraps=asyncio, sleep=sleep))

    with pytest.raises(TimeoutError):
        await remote_host.RemoteHost(HOSTS["box"])._stay_connected(may_ask=False)

    assert slept == waits


async def test_a_server_leaves_a_client_that_has_gone_silent(far, monkeypatch):
    monkeypatch.setattr(frames, "HEARTBEAT_SECONDS", 0.001)
    near, silent = socket.socketpair()
    with silent:
        silent.sendall(json.dumps({"peon": __version__}, separators=",:").encode() + b"\n\n")

        await serve(far, *await asyncio.open_connection(sock=near))

        assert silent.recv(1_000).endswith(b"\n" * 10)


async def test_a_peer_that_reads_nothing_is_cut_off(monkeypatch):
    monkeypatch.setattr(frames, "MAX_FRAME_BYTES", 200_000)
    near, deaf = socket.socketpair()
    with deaf:
        link = frames.Link(*await asyncio.open_connection(sock=near))
        for id in range(100):
            link.send(frames.Frame(kind="call", id=id, body="x" * 100_000))

        with pytest.raises(Disconnected):
            await link.receive()
