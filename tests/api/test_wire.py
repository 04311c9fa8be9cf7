import asyncio
import json

import pytest
from pydantic import TypeAdapter

from peon_tui import __version__
from peon_tui.api.wire import client, frames, server
from peon_tui.api.wire.client import connect
from peon_tui.api.wire.operations import TOPICS, operations_of
from peon_tui.api.wire.server import serve
from peon_tui.domain.basics import Disconnected, PeonError
from peon_tui.domain.state import Setup
from tests.api.conftest import across_pipes, pipe_ends

HELLO = {"peon": __version__}


def lines(*values):
    return b"".join(json.dumps(value).encode() + b"\n" for value in values)


@pytest.fixture
async def ends():
    """A link's near end, and the far end's reader and writer, for the test to play."""
    near, far = await pipe_ends()
    yield near, *far
    for _, writer in (near, far):
        writer.close()


async def test_every_operation_can_be_carried_and_has_a_service(core):
    for topic in TOPICS:
        for name, operation in operations_of(topic).items():
            assert name in vars(type(getattr(core, topic)))
            for kind in (*operation.parameters.values(), operation.output):
                TypeAdapter(kind).rebuild()


@pytest.mark.parametrize(
    ("sent", "words"),
    [
        (b"Welcome!\nno newline" + lines({"peon": "9.9\x1b"}), r"peon 9.9\\x1b. Install the same"),
        (b"banner\n" * 20_000, "more than a message may hold"),
    ],
    ids=["version", "banner"],
)
async def test_a_failed_handshake_says_why(ends, sent, words):
    near, _, writer = ends
    writer.write(sent)

    with pytest.raises(Disconnected, match=words):
        async with connect(*near):
            pass


@pytest.mark.parametrize(
    "sent",
    [
        b"x" * 2000,
        b"[" * 900 + b"\n",
        lines({"kind": "result"}),
        lines({"kind": "result", "id": 1, "body": [{"id": 7}]}),
        lines({"kind": "error", "id": 1, "body": None}),
    ],
    ids=["too long", "not JSON", "no frame", "wrong type", "no error"],
)
async def test_a_bad_reply_is_an_error(ends, monkeypatch, sent):
    monkeypatch.setattr(frames, "MAX_FRAME_BYTES", 1000)
    near, reader, writer = ends
    writer.write(lines(HELLO))
    async with connect(*near) as (api, _):
        call = asyncio.create_task(api.threads.page())
        await reader.readuntil(b"threads.page")
        writer.write(sent)

        with pytest.raises(Disconnected):
            await call


@pytest.mark.parametrize(
    "body", [[{}] * 100, [0] * 1_000, "😀" + "y" * 30_000], ids=["objects", "values", "wide"]
)
async def test_a_message_that_would_swell_in_memory_is_not_parsed(ends, monkeypatch, body):
    monkeypatch.setattr(frames, "MAX_PARSED_BYTES", 100_000)
    near, _, writer = ends
    writer.write(lines(HELLO))
    async with connect(*near) as (api, lost):
        call = asyncio.create_task(api.checks.output("a"))
        await asyncio.sleep(0)
        writer.write(lines({"kind": "result", "id": 1, "body": (code := '{"a\\":[1,2]},' * 4_000)}))
        assert await call == code

        writer.write(lines({"kind": "result", "id": 2, "body": body}))

        assert "more than a message may hold" in await lost


async def test_streams_that_each_keep_to_their_window_share_one_limit(ends, monkeypatch):
    monkeypatch.setattr(client, "MAX_UNREAD_BYTES", 100_000)
    near, reader, writer = ends
    writer.write(lines(HELLO))
    async with connect(*near) as (api, lost):
        streams = [api.shells.run("a", Setup(project="/", cwd="/", agent="a")) for _ in range(3)]
        for id, stream in enumerate(streams, start=1):
            first = asyncio.ensure_future(anext(stream))
            await reader.readuntil(b"shells.run")
            writer.write(lines({"kind": "item", "id": id, "body": "y"}))
            await first

        writer.write(lines(*({"kind": "item", "id": id, "body": "y" * 40_000} for id in (1, 2, 3))))

        assert "more than it was asked for" in await lost
        for stream in streams:
            await stream.aclose()


@pytest.mark.parametrize(("count", "text"), [(20, "y"), (3, "y" * 40_000)], ids=["many", "large"])
async def test_a_server_that_floods_a_stream_is_cut_off(ends, monkeypatch, count, text):
    monkeypatch.setattr(client, "MAX_UNREAD_BYTES", 100_000)
    near, reader, writer = ends
    writer.write(lines(HELLO))
    async with connect(*near) as (api, lost):
        first = asyncio.ensure_future(
            anext(stream := api.shells.run("new", Setup(project="/", cwd="/", agent="a"), "yes"))
        )
        await reader.readuntil(b"shells.run")
        writer.write(lines(item := {"kind": "item", "id": 1, "body": text}))
        assert await first == text
        writer.write(lines(*[item] * count))

        assert "more than it was asked for" in await lost
        await stream.aclose()
        with pytest.raises(Disconnected):
            await api.threads.page()


async def test_a_server_sends_large_items_no_faster_than_they_are_taken(core, monkeypatch):
    async def run(**_):
        for _ in range(10):
            yield "y" * 4000

    monkeypatch.setattr(core.shells, "run", run)
    for end in (server, client):
        monkeypatch.setattr(end, "STREAM_WINDOW_BYTES", 3_000)
    monkeypatch.setattr(client, "MAX_UNREAD_BYTES", 10_000)
    async with across_pipes(core) as api:
        stream = api.shells.run("new", Setup(project="/", cwd="/", agent="a"), "yes")
        first = await anext(stream)
        await api.threads.page()

        assert [first, *[item async for item in stream]] == ["y" * 4000] * 10


async def test_unanswered_calls_do_not_pile_up(ends, monkeypatch):
    monkeypatch.setattr(client, "MAX_UNANSWERED_CALLS", 1)
    near, reader, writer = ends
    writer.write(lines(HELLO))
    async with connect(*near) as (api, _):
        for id in (1, 2):
            call = asyncio.create_task(api.threads.page())
            await reader.readuntil(b"threads.page")
            with pytest.raises(PeonError, match="too many calls"):
                await api.threads.page()

            writer.write(lines({"kind": "result", "id": id, "body": []}))
            assert await call == []


async def test_only_operations_with_fitting_arguments_are_run(core, ends):
    near, reader, writer = ends
    serving = asyncio.create_task(serve(core, *near))
    writer.write(lines(HELLO))
    await reader.readline()
    for operation, body, words in [
        ("store.threads", {}, "no operation"),
        ("threads.mode_for", {}, "no operation"),
        ("threads._update", {}, "no operation"),
        ("threads.rename", {"thread_id": "a"}, "are wrong"),
        ("threads.rename", {"thread_id": "a", "title": 7}, "are wrong"),
        ("agent_apps.open", {"thread_id": "a", "run": "x"}, "are wrong"),
    ]:
        writer.write(lines({"kind": "call", "id": 1, "operation": operation, "body": body}))
        assert words in json.loads(await reader.readline())["body"]["message"]
    writer.close()
    await serving


async def test_too_large_a_message_fails_only_its_own_call(core, project, monkeypatch):
    (project / "big.png").write_bytes(bytes(2000))
    async with across_pipes(core) as api:
        monkeypatch.setattr(frames, "MAX_FRAME_BYTES", 1000)
        with pytest.raises(PeonError, match="the most for a message"):
            await api.drafts.keep_image("a", bytes(2000))
        with pytest.raises(PeonError, match="the most for a message"):
            await api.files.read_image(str(project), "big.png")
        monkeypatch.setattr(frames, "MAX_PARSED_BYTES", 10_000)
        with pytest.raises(PeonError, match="too many parts"):
            await api.changes.mark_read("a", ["x"] * 100)

        assert await api.threads.page() == []


async def test_a_cancelled_call_is_cancelled_at_the_server(core, monkeypatch):
    begun, cancelled = asyncio.Event(), asyncio.Event()

    async def search(**_):
        begun.set()
        try:
            await asyncio.Event().wait()
        finally:
            cancelled.set()

    monkeypatch.setattr(core.transcripts, "search", search)
    async with across_pipes(core) as api:
        call = asyncio.create_task(api.transcripts.search("slow"))
        await begun.wait()
        call.cancel()

        await cancelled.wait()
