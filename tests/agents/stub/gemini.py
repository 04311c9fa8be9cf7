"""Google's Gemini API, with Gemini CLI's tools."""

import json

from tests.agents.stub.request import Message, Request, text_of
from tests.agents.stub.steps import (
    Call,
    Delegate,
    Edit,
    ListTodo,
    Read,
    Run,
    Say,
    Think,
    Usage,
    Write,
)

STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 429: "RESOURCE_EXHAUSTED"}


def read(path, body):
    messages = [Message("system", text_of(body.get("systemInstruction", {}).get("parts")))]
    for content in body["contents"]:
        parts = content["parts"]
        role = "assistant" if content["role"] == "model" else "user"
        messages += [
            Message("tool", json.dumps(part["functionResponse"]["response"], ensure_ascii=False))
            for part in parts
            if "functionResponse" in part
        ]
        if text := text_of(parts):
            messages.append(Message(role, text))
    tools = [
        function["name"]
        for tool in body.get("tools", [])
        for function in tool.get("functionDeclarations", [])
    ]
    model = path.rpartition("/")[2].partition(":")[0]
    return Request("gemini", model, tools, messages, body)


def tool_call(step):
    match step:
        case Run(command):
            return Call("run_shell_command", {"command": command})
        case Read(path):
            return Call("read_file", {"file_path": path})
        case Write(path, content):
            return Call("write_file", {"file_path": path, "content": content})
        case Edit(path, old, new):
            change = {"old_string": old, "new_string": new, "instruction": "Change the file"}
            return Call("replace", {"file_path": path, **change})
        case ListTodo(text):
            return Call("write_todos", {"todos": [{"description": text, "status": "pending"}]})
        case Delegate(prompt):
            return Call("invoke_agent", {"agent_name": "generalist", "prompt": prompt})
    return step


def error(failure):
    status = STATUSES.get(failure.status, "INTERNAL")
    return {"error": {"code": failure.status, "message": failure.message, "status": status}}


def whole(request, text):
    return _last([{"text": text}], Usage())


def stream(request, steps, usage):
    for step in steps:
        match step:
            case Say():
                yield from (_chunk([{"text": word}]) for word in step)
            case Think():
                yield _chunk([{"text": "".join(step), "thought": True}])
            case Call(name, arguments):
                yield _chunk([{"functionCall": {"name": name, "args": arguments}}])
    yield _last([{"text": ""}], usage)


def _chunk(parts, **fields):
    return {"candidates": [{"index": 0, "content": {"role": "model", "parts": parts}, **fields}]}


def _last(parts, usage):
    tokens = {
        "promptTokenCount": usage.input,
        "candidatesTokenCount": usage.output,
        "totalTokenCount": usage.input + usage.output,
    }
    return {**_chunk(parts, finishReason="STOP"), "usageMetadata": tokens}
