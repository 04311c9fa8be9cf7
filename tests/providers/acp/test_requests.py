import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.requests import Answer, PlanReview
from tests.providers.acp.wire import OPTIONS, Wire

ALLOW, TELL = Answer(verdict="allow"), Answer(verdict="deny", message="Use make")
CANCELLED = {"outcome": {"outcome": "cancelled"}}


@pytest.fixture
async def wire():
    return await Wire().begin()


async def answer(wire, *answers):
    for request, given in zip(wire.heard.requests, answers, strict=False):
        await wire.conversation.answer(request.id, given)


async def test_several_requests_are_each_answered_just_once(wire):
    for id in range(3):
        wire.ask(id)
    await answer(wire, ALLOW, Answer(verdict="always"), Answer(verdict="deny"))
    await answer(wire, Answer(verdict="deny"))
    chosen = [reply["outcome"]["optionId"] for reply in wire.replies.values()]
    assert chosen == ["allow_once-id", "allow_once-id", "reject_once-id"]


async def test_a_lasting_option_is_never_chosen(wire):
    wire.ask(0, OPTIONS[:2])
    await answer(wire, ALLOW)
    assert wire.replies == {0: CANCELLED}
    assert "just once" in wire.heard.notices[0]


@pytest.mark.parametrize(
    ("kind", "arguments", "text"),
    [
        ("execute", {"command": "ls\nrm -r x"}, "ls\nrm -r x"),
        ("execute", {"command": ["rm", "a b"]}, "rm 'a b'"),
        ("other", {"to": "é"}, '{"to": "é"}'),
    ],
)
async def test_an_approval_shows_the_arguments_and_not_a_summary(wire, kind, arguments, text):
    wire.update("tool_call", toolCallId="call-0", title="Tidy", kind=kind, rawInput=arguments)
    wire.ask(0, rawInput={})
    assert wire.heard.requests[0].call.text == text


async def test_an_interrupt_cancels_waiting_and_later_requests(wire):
    wire.ask(0)
    await wire.conversation.interrupt()
    wire.ask(1)
    assert wire.replies == {0: CANCELLED, 1: CANCELLED}
    assert len(wire.heard.requests) == 1


async def test_the_agent_can_withdraw_a_request(wire):
    wire.ask(0)
    wire.ask(1)
    wire.receive(method="$/cancel_request", params={"requestId": 1})
    assert wire.heard[-1] == pe.RequestWithdrawn(request_id=wire.heard.requests[1].id)
    assert wire.replies == {1: CANCELLED}


@pytest.mark.parametrize("goes_on", [False, True])
async def test_the_words_of_a_denial_follow_in_the_same_turn(wire, goes_on):
    wire.ask(0)
    await answer(wire, TELL)
    if goes_on:
        wire.say("Then I will")
    wire.stop()
    assert len(wire.params("session/cancel")) == goes_on
    assert wire.params("session/prompt")[1]["prompt"] == [{"type": "text", "text": "Use make"}]
    assert wire.heard.endings == []
    wire.say("Very well")
    wire.stop()
    assert wire.heard.text() == "Very well"
    assert len(wire.params("session/cancel")) == goes_on
    assert wire.heard.endings == [pe.TurnComplete()]


async def test_a_denial_leaves_other_requests_waiting(wire):
    wire.ask(0)
    wire.ask(1)
    await answer(wire, TELL)
    wire.say("Meanwhile")
    assert list(wire.replies) == [0]


async def test_an_interrupt_drops_the_words_of_a_denial(wire):
    wire.ask(0)
    await answer(wire, TELL)
    await wire.conversation.interrupt()
    wire.stop("cancelled")
    assert len(wire.params("session/prompt")) == 1
    assert wire.heard.endings == [pe.TurnComplete()]


async def test_leaving_plan_mode_puts_the_plan_up_for_review(wire):
    plan = [{"type": "content", "content": {"type": "text", "text": "1. Do it"}}]
    wire.ask(0, kind="switch_mode", title="Ready", content=plan)
    assert wire.heard.text() == "1. Do it"
    assert isinstance(wire.heard.requests[0], PlanReview)


async def test_a_form_is_asked_as_questions(wire):
    fields = {
        "name": {"type": "string"},
        "size": {"type": "string", "oneOf": [{"const": "s", "title": "Small"}]},
        "tags": {"type": "array", "items": {"type": "string", "enum": ["a", "b"]}},
        "count": {"type": "integer"},
        "sure": {"type": "boolean"},
    }
    params = {"mode": "form", "message": "Order", "requestedSchema": {"properties": fields}}
    wire.receive(id=0, method="elicitation/create", params=params)
    wire.receive(id=1, method="elicitation/create", params=params)
    name, size, tags, *_ = wire.heard.requests[0].questions
    assert (name.text, size.choices[0].label, tags.multiple) == ("Order\nname", "Small", True)
    replies = [["Al"], ["Small"], ["a", "b"], ["2"], ["No"]]
    await answer(wire, Answer(verdict="allow", replies=replies), Answer(verdict="deny"))
    content = {"name": "Al", "size": "s", "tags": ["a", "b"], "count": 2, "sure": False}
    assert wire.replies == {0: {"action": "accept", "content": content}, 1: {"action": "decline"}}


@pytest.mark.parametrize(
    ("agent", "details"),
    [
        ("some", {"rawInput": {"cwd": "a b"}}),
        ("opencode", {"rawInput": {"workdir": "a b", "cwd": "/project"}}),
        ("gemini", {"content": [{"content": {"type": "text", "text": "[in a b] (Tidy [it])"}}]}),
    ],
)
async def test_always_covers_a_command_only_in_its_folder(agent, details):
    wire = await Wire(agent).begin()
    wire.ask(0, kind="execute", status="pending", title="rm *", **details)
    assert wire.heard.requests[0].scope == "run exactly: cd 'a b'; rm *"


async def test_a_patch_for_which_opencode_sends_no_diff_is_shown():
    hunk = "@@ -1,1 +1,1 @@\n-a\n+b\n"
    files = [{"filePath": f"/project/{name}", "patch": f"Index: {name}\n{hunk}"} for name in "xy"]
    sent = {"type": "diff", "path": "/project/x", "oldText": "a\n", "newText": "b\n"}
    wire = await Wire("opencode").begin()
    wire.ask(0, kind="edit", rawInput={"files": files}, content=[sent])
    diffs = [(diff.path, diff.patch) for diff in wire.heard.requests[0].call.diffs]
    assert diffs == [("/project/x", hunk), ("/project/y", hunk)]
