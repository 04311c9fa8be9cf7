from peon_tui.providers.claude.messages import Messages
from peon_tui.providers.claude.requests import read_request


def approval(**arguments):
    request = {"subtype": "can_use_tool", "tool_name": "Bash", "tool_use_id": "call"}
    request["input"] = {"command": "make", **arguments}
    return read_request("id", request, Messages("/project"), lambda path: None, False).request


def test_always_for_a_sandboxed_command_does_not_let_it_out():
    assert approval().scope == "run exactly: make"
    unconfined = approval(dangerouslyDisableSandbox=True)
    assert unconfined.scope == "run exactly: make\n# outside the sandbox"
