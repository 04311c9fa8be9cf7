import pytest

from peon_tui.domain.messages import ToolCall
from peon_tui.providers.request_parts import is_routine_edit


@pytest.mark.parametrize("path", ["opencode.json", "app/opencode.jsonc", ".mcp.json"])
def test_an_agent_cannot_grant_itself_more_by_a_routine_edit(tmp_path, path):
    call = ToolCall(call_id="c", name="Edit", kind="edit", paths=[path])
    assert not is_routine_edit(call, str(tmp_path))
