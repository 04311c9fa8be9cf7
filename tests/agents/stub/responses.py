"""OpenAI's Responses API, with Codex's tools."""

import json
import shlex
from uuid import uuid4

from tests.agents.stub.request import Message, Request, text_of
from tests.agents.stub.steps import (
    Ask,
    Call,
    Delegate,
    Edit,
    ListTodo,
    Read,
    Run,
    Say,
    Think,
    Write,
)


def read(path, body):
    messages = [Message("system", body.get("instructions", ""))]
    tools = list(body.get("tools") or [])
    for item in body["input"]:
        tools += item.get("tools", [])
        if "output" in item:
            messages.append(Message("tool", text_of(item["output"])))
        elif "role" in item:
            role = "system" if item["role"] == "developer" else item["role"]
            messages.append(Message(role, text_of(item.get("content"))))
    names = [tool.get("name", tool["type"]) for tool in tools]
    return Request("responses", body["model"], names, messages, body)


def tool_call(step):
    match step:
        case Run(command):
            return Call("exec_command", {"cmd": command})
        case Read(path):
            return Call("exec_command", {"cmd": shlex.join(["cat", path])})
        case Write(path, content):
            return _patch(f"*** Add File: {path}", *_marked("+", content))
        case Edit(path, old, new):
            return _patch(f"*** Update File: {path}", "@@", *_marked("-", old), *_marked("+", new))
        case Ask(question, choices):
            options = [{"label": choice, "description": choice} for choice in choices]
            asked = {"id": "choice", "question": question, "header": "Choice", "options": options}
            return Call("request_user_input", {"questions": [asked]})
        case ListTodo(text):
            return Call("update_plan", {"plan": [{"step": text, "status": "pending"}]})
        case Delegate(prompt):
            return Call("multi_agent_v1.spawn_agent", {"message": prompt})
    return step


def with_escalation(request, step):
    """Have a `Run` ask to leave a read-only sandbox, as a model does that means to write."""
    notes = [text for _, text in request.messages if "<permissions instructions>" in text]
    told = notes[-1] if notes else ""
    if isinstance(step, Run) and "is `read-only`" in told and "require_escalated" in told:
        return escalated(step.command)
    return step


def escalated(command):
    wish = {"sandbox_permissions": "require_escalated", "justification": "It has to write."}
    return Call("exec_command", {"cmd": command, **wish})


def error(failure):
    return {"error": {"message": failure.message, "type": "stub_error", "code": None}}


def stream(request, steps, usage):
    response = {"id": f"resp_{uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    for step in steps:
        item = yield from _item(step, uuid4().hex)
        yield {"type": "response.output_item.done", "item": item}
    tokens = {
        "input_tokens": usage.input,
        "output_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
    }
    yield {"type": "response.completed", "response": {**response, "usage": tokens}}


def _item(step, key):
    """Yield the events that build one item, and return it whole."""
    match step:
        case Say():
            item = {"id": f"msg_{key}", "type": "message", "role": "assistant", "content": []}
            text = yield from _deltas(item, step, {"type": "response.output_text.delta"})
            return {**item, "content": [{"type": "output_text", "text": text}]}
        case Think():
            item = {"id": f"rs_{key}", "type": "reasoning", "summary": []}
            event = {"type": "response.reasoning_summary_text.delta", "summary_index": 0}
            text = yield from _deltas(item, step, event)
            return {**item, "summary": [{"type": "summary_text", "text": text}]}
        case Call(name, str(text)):
            return {"type": "custom_tool_call", "call_id": key, "name": name, "input": text}
        case Call(name, arguments):
            namespace, _, name = name.rpartition(".")
            call = {"type": "function_call", "call_id": key, "namespace": namespace or None}
            return {**call, "name": name, "arguments": json.dumps(arguments)}


def _deltas(item, words, event):
    yield {"type": "response.output_item.added", "item": item}
    text = ""
    for word in words:
        text += word
        yield {**event, "delta": word}
    return text


def _patch(*lines):
    return Call("apply_patch", "\n".join(["*** Begin Patch", *lines, "*** End Patch"]))


def _marked(sign, text):
    return [sign + line for line in text.splitlines()]
