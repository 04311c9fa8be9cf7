"""Record the real Claude Code for tests/providers/claude:

    tests/agents/offline .venv/bin/python -m tests.agents.record_claude

A recording is what the conversation was given, in order: frames, and calls of its methods.
"""

import asyncio
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from peon_tui.domain import provider_events as pe
from peon_tui.providers.claude.conversation import ClaudeConversation
from tests.agents.claude_client import ALLOW, Client
from tests.agents.sandbox import Sandbox, obstacle
from tests.agents.stub import Call, Edit, Fail, Gate, Read, Run, Say, StubModel, Think, Write
from tests.providers.claude.player import RECORDINGS

# Long, unread by peon, and apt to name the machine.
LEFT_OUT = re.compile(
    r"tools|slash_commands|skills|plugins|capabilities|agents|memory_paths|messaging_socket_path"
    r"|subagent_stats|permission_suggestions|written_at|user_message_uuids?|tool_result_meta"
    r"|fast_mode_.*|.*_wall_ms|cacheCreationEphemeral.*|api_message_id"
)


async def reply(claude, model):
    model.script([Think("A greeting is due."), Say("Hello there.")])
    await claude.turn("Greet me")


async def tools(claude, model):
    model.script([Read("notes.txt")], [Edit("notes.txt", "two", "2")], Write("new.txt", "fresh\n"))
    model.script(Run("echo fine"), Run("echo oops; touch x; exit 3"), Say("Done."))
    await claude.turn("Work")


async def question(claude, model):
    options = [{"label": name, "description": f"A {name}"} for name in ("cat", "dog")]
    pets = {"question": "Pets?", "header": "Pets", "multiSelect": True, "options": options}
    model.script(Call("AskUserQuestion", {"questions": [pets]}), Say("Noted."))
    await claude.turn("Ask me", ALLOW.but(replies=(("cat", "a newt"),)))


async def interrupt(claude, model):
    await claude.turn("run touch a.txt", None, on=claude.interrupt_at(pe.AwaitingApproval))


async def late_steer(claude, model):
    gate = Gate()
    model.script(Say("Nearly ", gate, "done."), Say("And that."))
    await claude.turn("Go", on=claude.steer_at("Nearly", "One more thing", gate))


async def subagent(claude, model):
    chore = Call("Agent", {"description": "Help", "prompt": "Do the chore"})
    model.script(chore, Say("Started."), Say("It is done."))
    model.script(Run("sleep 1; touch a.txt"), Say("Did it."), when="Do the chore")
    await claude.turn("Get help")


async def background(claude, model):
    nap = {"command": "sleep 1", "run_in_background": True, "description": "Nap"}
    model.script(Call("Bash", nap), Say("Started."), Say("It has ended."))
    await claude.turn("Take a nap")
    await claude.woke.wait()
    await claude.turn()


async def commands(claude, model):
    for text in ("Hello", "/usage", "/compact", "/clear"):
        await claude.turn(text)


async def rate_limit(claude, model):
    model.script(Fail(429, lasting=True))
    await claude.turn("Hello")


SCENES = (reply, tools, question, interrupt, late_steer, subagent, background, commands, rate_limit)


def recorder(steps):
    class Recorder(ClaudeConversation):
        def receive(self, frame):
            if frame["type"] != "control_response":
                steps.append(frame)
            super().receive(frame)

        async def prompt(self, config, prompt):
            steps.append({"peon": "prompt"})
            await super().prompt(config, prompt)

        async def steer(self, prompt):
            steps.append({"peon": "steer"})
            return await super().steer(prompt)

        async def interrupt(self):
            steps.append({"peon": "interrupt"})
            await super().interrupt()

        async def answer(self, request_id, answer):
            steps.append({"peon": "answer", "id": request_id, "answer": answer.model_dump()})
            await super().answer(request_id, answer)

    return Recorder


def scrubbed(steps, root):
    """Ids become short, and the prompts' ids `prompt-N`, which the player swaps for its own."""
    text = "".join(json.dumps(trimmed(step), separators=(",", ":")) + "\n" for step in steps)
    prompts = dict.fromkeys(step["command_uuid"] for step in steps if "command_uuid" in step)
    for number, prompt_id in enumerate(prompts):
        text = text.replace(prompt_id, f"prompt-{number}")
    ids = re.findall(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{32}", text)
    for number, long_id in enumerate(dict.fromkeys(ids)):
        text = text.replace(long_id, f"id{number}")
    return text.replace(str(root), "").replace(re.sub(r"[\W_]", "-", str(root)), "")


def trimmed(value):
    if isinstance(value, dict):
        return {key: trimmed(item) for key, item in value.items() if not LEFT_OUT.fullmatch(key)}
    return value


async def record(scene):
    with StubModel() as model, tempfile.TemporaryDirectory() as folder:
        steps, sandbox = [], Sandbox(Path(folder), model.url)
        environment = dict(os.environ)
        os.environ.clear()
        claude = Client(sandbox, recorder(steps))
        try:
            await scene(claude, model)
        finally:
            await claude.close()
            os.environ.update(environment)
        (RECORDINGS / f"{scene.__name__}.jsonl").write_text(scrubbed(steps, sandbox.root))


if __name__ == "__main__":
    if reason := obstacle():
        sys.exit(reason)
    for scene in SCENES:
        asyncio.run(record(scene))
