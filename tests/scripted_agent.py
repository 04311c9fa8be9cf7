"""An ACP agent for tests. It obeys the last line of each prompt.

That line holds commands joined by ` && `: the public methods of `Script`. A line that is no
command is said back. Paths are relative to the session's folder. See `--help` for its options.
"""

import argparse
import json
import os
import subprocess
import sys
import time
import uuid
from pathlib import Path

from peon_tui.demo.server import DemoServer, RequestRefused

COMMANDS = [{"name": "compact", "description": "Shorten the context"}]
CHOICES = {
    "mode": ["default", "plan"],
    "model": ["small", "large"],
    "thought_level": ["low", "high"],
}


class Script:
    def __init__(self, agent, turn):
        self._agent, self._turn = agent, turn
        self._stop_reason = "end_turn"

    def _play(self):
        line = self._turn.text.strip().rpartition("\n")[2]
        for step in line.split(" && "):
            name, _, rest = step.partition(" ")
            if name.startswith("_") or not hasattr(self, name):
                name, rest = "say", step
            getattr(self, name)(rest)
            self._turn.pause()
        return self._stop_reason

    def say(self, text):
        r"""say TEXT, in which \n is a newline."""
        self._turn.say(text.replace(r"\n", "\n"))

    def think(self, text):
        self._turn.think(text)

    def echo(self, _):
        """Say the whole prompt, then a line for each image or file that came with it."""
        others = [block for block in self._turn.blocks if block["type"] != "text"]
        lines = [f"{block['type']} {block.get('mimeType') or block['uri']}" for block in others]
        self._turn.say("\n".join([self._turn.text, *lines]))

    def stream(self, arguments):
        """stream N [PER_SECOND [WORD]]: the chunks "w0 ", "w1 " and so on."""
        count, rate, word, *_ = [*arguments.split(), "", ""]
        began = time.monotonic()
        for number in range(int(count)):
            self._turn.pause(began + number / float(rate) - time.monotonic() if rate else 0)
            self._turn.say(f"{word or 'w'}{number} ")

    def cat(self, path):
        """cat PATH: say a file's text, in chunks of 20 characters."""
        text = Path(path).read_bytes().decode()
        for start in range(0, len(text), 20):
            self._turn.say(text[start : start + 20])

    def replay(self, arguments):
        """replay PATH [PER_SECOND]: a JSON list of chunks to say, and [command, output] pairs."""
        path, _, rate = arguments.partition(" ")
        steps, began = json.loads(Path(path).read_text()), time.monotonic()
        for number, step in enumerate(steps):
            self._turn.pause(began + number / float(rate) - time.monotonic() if rate else 0)
            if isinstance(step, str):
                self._turn.say(step)
            else:
                self._turn.call("execute", step[0]).report("completed", step[1])

    def clock(self, _):
        """Say the time on the machine's monotonic clock."""
        self._turn.say(f"at {time.monotonic():.6f} s")

    def tools(self, count):
        """tools N: the calls `step 0`, `step 1`..., which print `output 0`..."""
        for number in range(int(count or 1)):
            self._turn.call("execute", f"step {number}").report("completed", f"output {number}")

    def run(self, command):
        """run COMMAND: really run it in a shell, without asking."""
        call = self._turn.call("execute", command)
        done = subprocess.run(command, shell=True, input="", capture_output=True, text=True)
        status = {"exit_code": done.returncode}
        call.report("completed", done.stdout + done.stderr, rawOutput=status)

    def ask(self, paths):
        """ask PATH...: ask to run `touch PATH` for each, all at once. Say allowed or denied."""
        calls = [(path, self._turn.call("execute", f"touch {path}")) for path in paths.split()]
        for path, call, allowed in [(path, call, call.ask()) for path, call in calls]:
            if verdict := allowed():
                Path(path).touch()
                call.report("completed")
            self._turn.say(f"{'allowed' if verdict else 'denied'} {path}\n")

    def write(self, arguments, asking=False):
        """write PATH TEXT: write TEXT and a newline, with a diff, without asking."""
        name, _, text = arguments.partition(" ")
        path, new = Path(name).absolute(), text.replace(r"\n", "\n") + "\n"
        call = self._turn.call_to_edit(str(path), path.read_text() if path.exists() else None, new)
        if not asking or call.ask()():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(new)
            call.report("completed")

    def edit(self, arguments):
        """edit PATH TEXT: as `write`, but ask first."""
        self.write(arguments, asking=True)

    def todos(self, steps):
        """todos STEP...: the first is active."""
        self._turn.plan(steps.split(), done=0)

    def title(self, title):
        self._turn.update("session_info_update", title=title)

    def spend(self, dollars):
        """spend DOLLARS, and report a context that is a quarter full."""
        cost = {"amount": self._agent.spend(float(dollars)), "currency": "USD"}
        self._turn.update("usage_update", used=250, size=1000, cost=cost)

    def status(self, _):
        """Say, as JSON, its pid, cwd, session, whether that was loaded, and its settings."""
        agent = self._agent
        status = {"pid": os.getpid(), "cwd": os.getcwd(), "session": self._turn.session_id}
        self._turn.say(json.dumps(status | {"loaded": agent.loaded} | agent.settings))

    def wait(self, path):
        """wait [PATH]: until the turn is cancelled, or the file appears."""
        while not (path and Path(path).exists()):
            self._turn.pause(0.01 if path else None)

    def hang(self, _):
        """Start a child in its own session, say `pids AGENT CHILD`, and ignore cancellation."""
        self.daemon("")
        time.sleep(300)

    def daemon(self, _):
        """Start a child in its own session, say `pids AGENT CHILD`, and go on."""
        streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
        child = subprocess.Popen(["sleep", "300"], start_new_session=True, **streams)
        self._turn.say(f"pids {os.getpid()} {child.pid}\n")

    def crash(self, last_words):
        """crash [TEXT]: write to stderr and exit with status 3."""
        print(last_words or "the script says to crash", file=sys.stderr, flush=True)
        os._exit(3)

    def fail(self, message):
        """fail TEXT: answer the prompt with an error."""
        raise RequestRefused(-32603, message)

    def stop(self, reason):
        """stop REASON: end the turn with this stop reason."""
        self._stop_reason = reason

    def bulk(self, megabytes):
        """bulk MB: a tool result of that size, on one line."""
        self._turn.call("execute", "dump").report("completed", "x" * int(float(megabytes) * 1e6))

    def spew(self, megabytes):
        """spew MB: a call that prints a megabyte more at a time, and never ends."""
        call = self._turn.call("execute", "spew")
        for printed in range(1, int(megabytes) + 1):
            call.report("in_progress", "x" * printed * 10**6)

    def noise(self, _):
        """Send a log line, an unknown update and an unknown request. Say the reply's code."""
        print("Warming up...\n[1, 2]", flush=True)
        self._turn.update("not_invented_yet", detail=1)
        reply = self._turn.server.request("_scripted/unknown").result()
        self._turn.say(f"refused with {reply['error']['code']}")


class ScriptedAgent(DemoServer):
    def __init__(self, options):
        methods = {
            "initialize": self._initialize,
            "session/new": self._new,
            "session/load": self._load,
            "session/set_config_option": self._set,
        }
        super().__init__(methods, lambda turn: Script(self, turn)._play())
        self._options, self._spent = options, 0.0
        self.loaded = False
        self.settings = {name: values[0] for name, values in CHOICES.items()}

    def receive(self, frame):
        if self._options.log:
            with self._options.log.open("a") as log:
                print(json.dumps(frame), file=log)
        super().receive(frame)

    def spend(self, dollars):
        self._spent += dollars
        return self._spent

    def _initialize(self, _):
        options = self._options
        time.sleep(options.slow_start)
        while options.start_after and not options.start_after.exists():
            time.sleep(0.01)
        abilities = {"loadSession": not options.no_load, "promptCapabilities": {"image": True}}
        return {
            "protocolVersion": options.protocol,
            "agentInfo": {"name": "scripted", "version": "1.0"},
            "agentCapabilities": abilities,
            "authMethods": [{"id": "login", "name": "Log in", "description": "Run `script login`"}],
        }

    def _new(self, params):
        session_id = uuid.uuid4().hex
        return {"sessionId": session_id, **self._enter(session_id, params["cwd"])}

    def _load(self, params):
        if self._options.lose_sessions:
            raise RequestRefused(-32002, "Resource not found")
        self.loaded = True
        replay = {"type": "text", "text": "REPLAYED"}
        self.update(params["sessionId"], "agent_message_chunk", content=replay)
        return self._enter(params["sessionId"], params["cwd"])

    def _enter(self, session_id, cwd):
        if self._options.logged_out:
            raise RequestRefused(-32000, "Authentication required")
        os.chdir(cwd)
        self.update(session_id, "available_commands_update", availableCommands=COMMANDS)
        return self._offer()

    def _set(self, params):
        self.settings[params["configId"]] = params["value"]
        return self._offer()

    def _offer(self):
        options = [
            {"id": name, "name": name, "category": name, "type": "select"}
            | {"currentValue": self.settings[name]}
            | {"options": [{"value": value, "name": value.title()} for value in values]}
            for name, values in CHOICES.items()
        ]
        return {"configOptions": options}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--slow-start", type=float, default=0, metavar="SECONDS")
    add("--start-after", type=Path, metavar="FILE", help="shake hands only once this exists")
    add("--no-load", action="store_true", help="do not offer session/load")
    add("--lose-sessions", action="store_true", help="fail every session/load")
    add("--logged-out", action="store_true")
    add("--protocol", type=int, default=1, metavar="VERSION")
    add("--log", type=Path, metavar="FILE", help="append every frame received")
    ScriptedAgent(parser.parse_args()).serve()


if __name__ == "__main__":
    main()
