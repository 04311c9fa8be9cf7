import pytest

from peon_tui.domain.requests import Answer
from peon_tui.providers.codex.requests import read_request


def command(**params):
    return read_request("item/commandExecution/requestApproval", params, {}, "/project")


def elicitation(**params):
    params = {"serverName": "shop", "message": "Well?", **params}
    return read_request("mcpServer/elicitation/request", params, {}, "/project")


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
    asked = read_request("item/permissions/requestApproval", params, {}, "/project")
    assert asked.result(Answer(verdict="deny"))["permissions"] == {}


def test_a_servers_own_confirmation_is_a_question_and_not_an_approval():
    asked = elicitation(mode="form", requestedSchema={"type": "object", "properties": {}})
    assert [question.text for question in asked.request.questions] == ["Well?"]


def test_a_page_to_visit_is_a_question_so_that_no_mode_answers_it_unseen():
    [question] = elicitation(mode="url", url="https://a.invalid/login").request.questions
    assert "https://a.invalid/login" in question.text


def test_a_rule_that_asks_is_known_in_any_wording():
    assert command(command="git push", reason="Une règle le demande").request.by_rule
    no_rule = {"command": "git push", "proposedExecpolicyAmendment": ["git", "push"]}
    assert not command(**no_rule, reason="May I use the network?").request.by_rule


@pytest.mark.parametrize(
    ("script", "forced"),
    [
        ("rm -rf a", True),
        ("env A=1 /bin/rm a --force", True),
        ("for a in b; do rm -r -f $a; done", True),
        ("rm -r a-f && make -f b", False),
        ("git rm -f a; terraform -f; docker run --rm -f b", False),
    ],
)
def test_no_mode_allows_the_removal_that_codexs_full_access_refuses(script, forced):
    assert command(command=script).request.by_rule == forced
