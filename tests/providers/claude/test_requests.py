import pytest

from peon_tui.providers.claude.requests import read_request
from peon_tui.providers.claude.translation.messages import MessageTranslator


def approval(fields=(), folder="/project", **arguments):
    request = {"subtype": "can_use_tool", "tool_name": "Bash", "tool_use_id": "call"}
    request["input"] = {"command": "make", **arguments}
    messages = MessageTranslator("/project")
    messages.folders = {"call": folder} if folder else {}
    return read_request("id", request | dict(fields), messages, lambda path: None, False).request


def test_always_for_a_sandboxed_command_does_not_let_it_out():
    assert approval().scope == "run exactly: make"
    unconfined = approval(dangerouslyDisableSandbox=True)
    assert unconfined.scope == "run exactly: make\n# outside the sandbox"


def test_always_names_the_shells_folder_and_is_not_offered_where_that_is_unknown():
    assert approval(folder="/project/build").scope == "run exactly: cd /project/build; make"
    assert (approval().once, approval(folder=None).once) == (False, True)


@pytest.mark.parametrize(
    ("fields", "guarded"),
    [
        ({"decision_reason_type": "safetyCheck"}, True),
        ({"decision_reason_type": "subcommandResults", "classifier_approvable": False}, True),
        ({"requires_user_interaction": True}, True),
        ({"default_to_no": True}, True),
        ({"decision_reason_type": "safetyCheck", "classifier_approvable": True}, False),
        ({"decision_reason_type": "other"}, False),
    ],
)
def test_what_bypass_mode_stops_for_is_allowed_by_no_mode_and_no_always(fields, guarded):
    assert (approval(fields).by_rule, approval(fields).once) == (guarded, guarded)
