"""Conversations in Claude Code's own files, written as it writes them."""

import json
import uuid
from datetime import UTC, datetime

LONG_AGO = datetime(2025, 3, 1, tzinfo=UTC).timestamp()


class PastConversation:
    """Each record is a second later than the last."""

    def __init__(self, home, project, at=LONG_AGO):
        self.id, self.at = str(uuid.uuid4()), at
        self.file = home / ".claude/projects/-project" / f"{self.id}.jsonl"
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self._project, self._parent = str(project), None

    def turn(self, prompt, reply=None):
        return self.prompt(prompt).reply(reply or prompt.upper())

    def prompt(self, text):
        return self.record("user", text)

    def reply(self, text):
        return self.record("assistant", [{"type": "text", "text": text}])

    def command(self, command, output):
        call_id = f"toolu_{uuid.uuid4().hex}"
        call = {"type": "tool_use", "id": call_id, "name": "Bash", "input": {"command": command}}
        result = {"type": "tool_result", "tool_use_id": call_id, "content": output}
        self.record("assistant", [call])
        return self.record("user", [result], toolUseResult={"stdout": output, "stderr": ""})

    def record(self, role, content, **more):
        self.at += 1
        message = {"role": role, "content": content}
        if role == "assistant":
            usage = {"input_tokens": 4, "cache_read_input_tokens": 50_000, "output_tokens": 200}
            message |= {"id": f"msg_{uuid.uuid4().hex}", "model": "claude", "usage": usage}
        record = {
            "parentUuid": self._parent,
            "isSidechain": False,
            "type": role,
            "message": message,
            "uuid": str(uuid.uuid4()),
            "timestamp": datetime.fromtimestamp(self.at, UTC).isoformat(),
            "cwd": self._project,
            "sessionId": self.id,
            **more,
        }
        self._parent = record["uuid"]
        return self.write(json.dumps(record, separators=(",", ":")))

    def write(self, line):
        with self.file.open("a") as file:
            file.write(f"{line}\n")
        return self
