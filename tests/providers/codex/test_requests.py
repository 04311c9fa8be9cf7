import pytest

from peon_tui.domain.requests import Answer
from peon_tui.providers.codex.requests import asking


def command(**params):
    return asking("item/commandExecution/requestApproval", params, {}, "/project")


def elicitation(**params):
    params = {"serverName": "shop", "message": "Well?", **params}
    return asking("mcpServer/elicitation/request", params, {}, "/project")


def test_an_approval_shows_the_command_and_not_codexs_summary_of_it():
    guess = [{"type": "read", "command": "cat a", "path": "/project/a"}]
    asked = command(command="/bin/bash -lc 'cat a | tee b'", cwd="/project", commandActions=guess)
    assert (asked.request.call.text, asked.harmless) == ("cat a | tee b", False)


def test_extra_permissions_are_part_of_what_always_would_allow():
    asked = command(command="cat a", additionalPermissions={"network": {"enabled": True}})
    assert "network" in asked.request.scope
    assert not asked.harmless


def test_a_connection_names_its_host():
    asked = command(command=None, networkApprovalContext={"protocol": "https", "host": "a.invalid"})
    assert asked.request.scope == "Connect https://a.invalid"


def test_refused_permissions_grant_nothing():
    params = {"permissions": {"network": {"enabled": True}, "fileSystem": None}}
    asked = asking("item/permissions/requestApproval", params, {}, "/project")
    assert asked.result(Answer(verdict="deny"))["permissions"] == {}


@pytest.mark.parametrize(
    ("field", "reply", "content"),
    [
        ({"type": "string"}, ["12"], {"x": "12"}),
        ({"type": "string"}, [""], {}),
        ({"type": "number"}, ["1.5"], {"x": 1.5}),
        ({"type": "integer"}, ["many"], {"x": "many"}),
        ({"type": "boolean"}, ["No"], {"x": False}),
        ({"type": "string", "enum": ["s"], "enumNames": ["Small"]}, ["Small"], {"x": "s"}),
        ({"type": "string", "oneOf": [{"const": "s", "title": "Small"}]}, ["Small"], {"x": "s"}),
        ({"type": "array", "items": {"enum": ["a", "b", "c"]}}, ["a", "c"], {"x": ["a", "c"]}),
    ],
)
def test_a_form_is_filled_in_with_values_of_its_own_types(field, reply, content):
    asked = elicitation(mode="form", requestedSchema={"properties": {"x": field}})
    answer = Answer(verdict="allow", replies=(tuple(reply),))
    assert asked.result(answer) == {"action": "accept", "content": content}
    assert asked.result(Answer(verdict="deny")) == {"action": "decline"}


def test_a_page_to_visit_is_a_question_so_that_no_mode_answers_it_unseen():
    [question] = elicitation(mode="url", url="https://a.invalid/login").request.questions
    assert "https://a.invalid/login" in question.text
