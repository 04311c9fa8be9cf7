"""The ACP agent that plays every agent of the manual: python agent.py NAME

It does any task by writing the prompt to a file that is named after the prompt's first word.
In plan mode it only replies. What it is sent is added to ~/NAME.jsonl, and the id of the thread
that it last worked for is in ~/thread.
"""

import json
import os
import re
import sys
import uuid
from pathlib import Path

from peon_tui.demo.server import DemoServer

HANDSHAKE = {
    "protocolVersion": 1,
    "agentCapabilities": {"loadSession": True, "sessionCapabilities": {"list": {}}},
    "authMethods": [{"id": "browser", "name": "Browser"}],
}
CHOICES = {"mode": ["default", "plan", "debug"], "model": ["sonnet", "haiku"]}
REPLIES = {
    "VERDICT": "VERDICT: APPROVE",
    "<draft>": "<draft>A drafted message</draft>",
    "": "Simplify the retry",
}
"""In plan mode, by what the prompt holds."""
PAST_SESSION = "past"


class Agent(DemoServer):
    def __init__(self, name):
        methods = {
            "initialize": lambda _: HANDSHAKE,
            "authenticate": lambda _: {},
            "session/new": lambda _: {"sessionId": uuid.uuid4().hex, **self._options()},
            "session/list": self._list,
            "session/load": self._load,
            "session/set_config_option": self._set,
        }
        super().__init__(methods, self._work)
        self._log = Path.home() / f"{name}.jsonl"
        self._chosen = {option: values[0] for option, values in CHOICES.items()}

    def receive(self, frame):
        with self._log.open("a") as log:
            print(json.dumps(frame), file=log)
        super().receive(frame)

    def _work(self, turn):
        if self._chosen["mode"] == "plan":
            turn.say(next(reply for cue, reply in REPLIES.items() if cue in turn.text))
            return "end_turn"
        task = turn.text.strip().splitlines()[-1]
        path = Path(re.match(r"\w+", task)[0].lower() + ".txt").absolute()
        old = path.read_text() if path.exists() else None
        call = turn.call_to_edit(str(path), old, new := f"{old or ''}{task}\n")
        path.write_text(new)
        call.report("completed")
        # In one step, since a shell may be reading it.
        (staged := Path.home() / f"thread-{os.getpid()}").write_text(os.environ["PEON_THREAD"])
        staged.replace(Path.home() / "thread")
        turn.say("Done.")
        return "end_turn"

    def _list(self, params):
        past = [{"sessionId": PAST_SESSION, "cwd": params["cwd"]}] if params.get("cwd") else []
        return {"sessions": past}

    def _load(self, params):
        if params["sessionId"] == PAST_SESSION:
            for who, text in {"user": "An old question", "agent": "An old answer"}.items():
                content = {"type": "text", "text": text}
                self.update(PAST_SESSION, f"{who}_message_chunk", content=content)
        return self._options()

    def _set(self, params):
        self._chosen[params["configId"]] = params["value"]
        return self._options()

    def _options(self):
        options = [
            {"id": name, "name": name, "category": name, "type": "select"}
            | {"currentValue": self._chosen[name]}
            | {"options": [{"value": value, "name": value} for value in values]}
            for name, values in CHOICES.items()
        ]
        return {"configOptions": options}


if __name__ == "__main__":
    Agent(sys.argv[1]).serve()
