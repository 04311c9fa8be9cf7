import asyncio

import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Todo
from peon_tui.domain.messages import Prompt
from peon_tui.domain.turns import AgentSession, Usage
from peon_tui.providers.adapter import AgentError
from tests.providers.acp.wire import Wire


def output(text):
    return [{"type": "content", "content": {"type": "text", "text": text}}]


ERRORS = {
    "error": [
        "write /tmp/x: disk quota exceeded",
        "[Errno 122] Disk quota exceeded: 'out.log'",
        "EDQUOT: quota exceeded, write",
        "SyntaxError in src/authentication.py, line 3",
        "No such file: unauthorized.html",
        "Cannot import rate_limit from api_key.py",
        "tests/rate_limit_exceeded.py failed",
        "Could not parse the rate limit in settings.json",
        "Authentication failed for 'https://example.com/repo.git'",
    ],
    "login": [
        "Incorrect API key provided.",
        "API key not valid. Please pass a valid API key.",
        "Gemini API key is missing or not configured.",
        "Unauthorized",
        "HTTP 401 Unauthorized",
        "Authentication required",
    ],
    "rate_limit": [
        "Rate limit reached.",
        "You exceeded your current quota, please check your plan.",
        "You've hit your usage limit.",
        "Too Many Requests",
        "Quota exceeded for metric: generate_content_requests",
    ],
}


async def test_every_turn_names_its_session():
    wire = await Wire().begin()
    wire.stop()
    await wire.prompt()
    assert wire.heard.of(pe.SessionReached) == [pe.SessionReached(session_id="s")] * 2


async def test_a_new_message_id_starts_a_new_message():
    wire = await Wire().begin()
    for text, message in [("a", "1"), ("b", "1"), ("c", "2")]:
        wire.say(text, messageId=message)
    a, b, c = (pe.TextDelta(text=text) for text in "abc")
    assert wire.heard[1:] == [a, b, pe.MessageBreak(), c]


async def test_what_is_unknown_does_not_fail_the_turn():
    wire = await Wire().begin()
    wire.update("hologram", size=3)
    wire.receive(method="_vendor/news")
    wire.receive(id=3, method="_vendor/question", params={})
    wire.stop("ran_out_of_ideas")
    assert wire.sent[-1]["error"]["code"] == -32601
    assert wire.heard[1:] == [pe.TurnComplete()]


async def test_a_reply_that_was_cut_short_says_so():
    wire = await Wire().begin()
    wire.stop("max_tokens")
    assert "token limit" in wire.heard.notices[0]
    assert wire.heard.endings == [pe.TurnComplete()]


@pytest.mark.parametrize(
    ("error", "kind", "words"),
    [
        ({"code": 429, "message": "Slow down"}, "rate_limit", "Wait a while"),
        ({"code": -32603, "message": "Rate limit exceeded"}, "rate_limit", "Wait a while"),
        ({"code": -32000, "message": "No"}, "login", "Log in with `some`"),
        ({"code": 401, "message": '{"error": {"message": "Expired"}}'}, "login", ".\nExpired"),
        ({"code": -32603, "message": "Oops", "data": {"details": "disk"}}, "error", "Oops: disk"),
        ("bare", "error", "bare"),
        ({"code": -32000, "message": "Disk quota exceeded"}, "error", "Disk quota exceeded"),
        *(
            ({"code": -32603, "message": text}, kind, text)
            for kind, texts in ERRORS.items()
            for text in texts
        ),
    ],
)
async def test_an_error_says_what_to_do(error, kind, words):
    wire = await Wire().begin()
    wire.stop(error=error)
    [failure] = wire.heard.endings
    assert failure.kind == kind
    assert words in failure.message


async def test_an_interrupt_is_no_failure_and_its_tools_are_no_success():
    wire = await Wire().begin()
    wire.update("tool_call", toolCallId="c", title="sleep 9", kind="execute")
    await wire.conversation.interrupt()
    wire.update("tool_call_update", toolCallId="c", status="completed")
    wire.stop(error={"code": -32603, "message": "Aborted"})
    assert wire.params("session/cancel") == [{"sessionId": "s"}]
    assert wire.heard.of(pe.ToolResult)[0].failed
    assert wire.heard.endings == [pe.TurnComplete()]


async def test_a_prompt_interrupted_while_its_model_is_set_is_never_sent():
    models = {"currentModelId": "a", "availableModels": []}
    wire = Wire(results={"session/new": {"sessionId": "s", "models": models}})
    await wire.conversation.open()
    await asyncio.gather(wire.prompt(model="b"), wire.conversation.interrupt())
    assert wire.params("session/prompt") == []
    assert wire.heard == [pe.TurnComplete()]


async def test_output_that_the_agent_trims_is_not_repeated():
    wire = await Wire().begin()
    wire.update("tool_call", toolCallId="c", title="make", kind="execute", content=output("why"))
    for text in ["1\n", "1\n2\n", "…2\n3\n"]:
        wire.update("tool_call_update", toolCallId="c", content=output(text))
    wire.update("tool_call_update", toolCallId="c", status="completed")
    assert [event.text for event in wire.heard[1:]] == ["make", "1\n", "2\n", "…2\n3\n"]


async def test_an_update_after_its_result_is_not_a_new_call():
    wire = await Wire().begin()
    wire.update("tool_call", toolCallId="c", title="Look", status="completed")
    wire.update("tool_call_update", toolCallId="c", status="completed")
    assert [event.type for event in wire.heard[1:]] == ["ToolCall", "ToolResult"]


async def test_a_plan_is_the_to_do_list():
    wire = await Wire().begin()
    states = {"a": "completed", "b": "in_progress", "c": "someday"}
    wire.update("plan", entries=[{"content": t, "status": s} for t, s in states.items()])
    assert wire.heard[-1].todos == (
        Todo(text="a", state="done"),
        Todo(text="b", state="active"),
        Todo(text="c"),
    )


@pytest.mark.parametrize(("inputs", "total"), [(100, 110), (40, 110)], ids=["within", "beside"])
async def test_cached_tokens_count_once_whether_within_the_input_or_beside_it(inputs, total):
    wire = await Wire().begin()
    usage = {"inputTokens": inputs, "cachedReadTokens": 60, "outputTokens": 10}
    wire.stop(usage=usage | {"totalTokens": total})
    assert wire.heard.usage == Usage(input=40, cached=60, output=10)


@pytest.mark.parametrize("totals", [(2.25, 2.25, 2.5), (0.25, 0.5)], ids=["kept", "restarted"])
async def test_cost_is_not_counted_again_after_a_resume(totals):
    handshake = {"protocolVersion": 1, "agentCapabilities": {"loadSession": True}}
    session = AgentSession(id="s", usage=Usage(cost=2))
    wire = await Wire(results={"initialize": handshake}, session=session).begin()
    for total in totals:
        wire.update("usage_update", used=1, size=9, cost={"amount": total, "currency": "USD"})
    assert wire.heard.usage.cost == 0.5


async def test_other_currencies_are_not_taken_for_dollars():
    wire = await Wire().begin()
    wire.update("usage_update", used=1, size=9, cost={"amount": 300, "currency": "JPY"})
    assert wire.heard.usage.cost is None


@pytest.mark.parametrize("takes_images", [True, False])
async def test_images_and_mentioned_files_go_with_the_prompt(takes_images, tmp_path):
    (image := tmp_path / "shot.jpg").write_bytes(b"abc")
    offers = {"promptCapabilities": {"image": takes_images}}
    wire = Wire(results={"initialize": {"protocolVersion": 1, "agentCapabilities": offers}})
    await wire.begin(Prompt(text="See", images=[str(image)], files=["/project/a b.py"]))
    _, picture, file = wire.params("session/prompt")[0]["prompt"]
    if takes_images:
        assert picture == {"type": "image", "mimeType": "image/jpeg", "data": "YWJj"}
    else:
        assert picture["uri"] == image.as_uri()
    assert file == {"type": "resource_link", "uri": "file:///project/a%20b.py", "name": "a b.py"}


async def test_an_image_that_has_gone_is_named(tmp_path):
    offers = {"promptCapabilities": {"image": True}}
    wire = Wire(results={"initialize": {"protocolVersion": 1, "agentCapabilities": offers}})
    with pytest.raises(AgentError, match=r"gone\.png.*Attach it again"):
        await wire.begin(Prompt(text="See", images=[str(tmp_path / "gone.png")]))


async def test_geminis_retries_are_activity_and_not_thought():
    wire = await Wire("gemini").begin()
    text = '[Retry 2/10] {"error":{"message":"Busy"}}. Retrying in 7s...'
    wire.update("agent_thought_chunk", content={"type": "text", "text": text})
    assert wire.heard[1:] == [pe.Activity(text="Retry 2/10 in 7s: Busy")]
