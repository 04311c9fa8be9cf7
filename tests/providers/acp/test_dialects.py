import json
from unittest import mock

from peon_tui.domain import provider_events as pe
from peon_tui.domain.requests import Answer
from peon_tui.providers.acp.dialects import DIALECTS
from peon_tui.providers.acp.launch import AcpLaunch
from tests.providers.acp.wire import Wire


async def test_a_command_that_the_agent_does_not_name_has_no_always():
    wire = await Wire().begin()
    wire.ask(1, kind="execute", title="Bash")
    wire.ask(2, kind="execute", title="Bash", rawInput={"command": "ls"})
    assert [each.request.once for each in wire.heard.of(pe.AwaitingApproval)] == [True, False]


async def test_kimi_and_cline_show_the_whole_command():
    kimi, cline = await Wire("kimi").begin(), await Wire("cline").begin()
    content = [{"type": "content", "content": {"type": "text", "text": '{"command": "ls -l"}'}}]
    call = {"toolCallId": "call-1", "kind": "execute", "status": "pending"}
    kimi.update("tool_call", **call, title="Bash", content=content)
    kimi.ask(1, title="Bash")
    cline.ask(1, kind="execute", title="run_commands: a", rawInput={"commands": ["a", "b"]})
    asked = [wire.heard.of(pe.AwaitingApproval)[0].request.call.text for wire in (kimi, cline)]
    assert asked == ["ls -l", "a\nb"]


async def test_cursors_own_questions_and_plans_are_put_to_the_user():
    wire = await Wire("cursor").begin()
    choices = [{"id": "r", "label": "Red"}, {"id": "b", "label": "Blue"}]
    question = {"id": "q", "prompt": "Which?", "options": choices}
    wire.receive(id=1, method="cursor/ask_question", params={"questions": [question]})
    wire.receive(id=2, method="cursor/create_plan", params={"plan": "1. Paint"})
    questions, plan = (each.request for each in wire.heard.of(pe.AwaitingApproval))
    with mock.patch("tests.providers.acp.schema.check"):  # these are not in the schema
        await wire.conversation.answer(questions.id, Answer(verdict="allow", replies=(("Blue",),)))
        await wire.conversation.answer(plan.id, Answer(verdict="deny"))
    answers = [{"questionId": "q", "selectedOptionIds": ["b"]}]
    assert wire.replies == {
        1: {"outcome": {"outcome": "answered", "answers": answers}},
        2: {"outcome": {"outcome": "rejected"}},
    }


def test_kilos_blanket_allow_of_commands_asks_and_the_users_other_rules_stay(tmp_path):
    (file := tmp_path / ".config/kilo/kilo.json").parent.mkdir(parents=True)
    file.write_text(json.dumps({"permission": {"bash": {"*": "allow", "rm *": "deny"}}}))
    launch = AcpLaunch(str(tmp_path), {"HOME": str(tmp_path)})
    rules = json.loads(DIALECTS["kilo"].environment(launch)["KILO_PERMISSION"])
    assert list(rules["ba?h"].items()) == [("*", "ask"), ("rm *", "deny")]
