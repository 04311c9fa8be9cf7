"""An agent inside the test's own process, which makes the edits that its prompt lists."""

import json
from pathlib import Path

from peon_tui.domain.messages import ToolCall, ToolResult
from peon_tui.domain.provider_events import TurnComplete
from peon_tui.providers.diffs import file_diff
from tests.driving import at_rest, send
from tests.fakes import FakeAdapter

BY_COMMAND = "by command"
"""In a prompt, this key holds edits that no tool call reports."""


def prompt_to(edits):
    """By path: the new text, None to delete the file, or [line number, words to add to it]."""
    return json.dumps(edits)


async def take_turn(core, thread_id, edits):
    await send(core, thread_id, prompt_to(edits))
    return await at_rest(core, thread_id)


def edit(file, how):
    """Make one edit of a prompt, and return the text before and after."""
    old = file.read_text() if file.exists() else ""
    if how is None:
        file.unlink()
        return old, ""
    if not isinstance(how, str):
        number, words = how
        lines = old.splitlines()
        lines += [f"line {n}" for n in range(len(lines), number + 1)]
        lines[number] += f" {words}"
        how = "".join(f"{line}\n" for line in lines)
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(how)
    return old, how


class EditingAgent(FakeAdapter):
    async def start_session(self, config):
        self.record("start_session", config)
        edits = json.loads(config.prompt.text.rpartition("\n")[2])
        for name, how in edits.pop(BY_COMMAND, {}).items():
            edit(Path(config.cwd, name), how)
        for name, how in edits.items():
            file = Path(config.cwd, name)
            diff = file_diff(str(file), *edit(file, how))
            yield ToolCall(
                call_id=name, name="Edit", kind="edit", paths=(str(file),), diffs=(diff,)
            )
            yield ToolResult(call_id=name)
        yield TurnComplete()
