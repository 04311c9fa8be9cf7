"""Anthropic's Messages API, with Claude Code's tools."""

import json
from uuid import uuid4

from tests.agents.stub.request import Message, Request, text_of
from tests.agents.stub.steps import (
    Ask,
    BreakOff,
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

ERROR_TYPES = {400: "invalid_request_error", 401: "authentication_error", 429: "rate_limit_error"}


def read(path, body):
    messages = [Message("system", text_of(body.get("system")))]
    for message in body["messages"]:
        content = message["content"]
        blocks = content if isinstance(content, list) else []
        results = [block for block in blocks if block["type"] == "tool_result"]
        messages += [Message("tool", text_of(result.get("content"))) for result in results]
        text = text_of(content)
        is_reminder = results and (not text or text.rstrip().endswith("</system-reminder>"))
        messages.append(Message("system" if is_reminder else message["role"], text))
    tools = [tool["name"] for tool in body.get("tools", [])]
    return Request("anthropic", body["model"], tools, messages, body)


def tool_call(step):
    match step:
        case Run(command):
            return Call("Bash", {"command": command})
        case Read(path):
            return Call("Read", {"file_path": path})
        case Write(path, content):
            return Call("Write", {"file_path": path, "content": content})
        case Edit(path, old, new):
            return Call("Edit", {"file_path": path, "old_string": old, "new_string": new})
        case Ask(question, choices, multiple):
            options = [{"label": choice, "description": choice} for choice in choices]
            asked = {"question": question, "header": "Choice", "options": options}
            return Call("AskUserQuestion", {"questions": [{**asked, "multiSelect": multiple}]})
        case ListTodo(text):
            return Call("TaskCreate", {"subject": text, "description": text})
        case Delegate(prompt):
            return Call("Agent", {"description": "Help out", "prompt": prompt})
    return step


def error(failure):
    kind = ERROR_TYPES.get(failure.status, "api_error")
    return {"type": "error", "error": {"type": kind, "message": failure.message}}


def whole(request, text):
    content = [{"type": "text", "text": text}]
    return {**_message(request, 1), "content": content, "stop_reason": "end_turn"}


def stream(request, steps, usage):
    yield {"type": "message_start", "message": _message(request, usage.input)}
    broken = steps.pop() if steps and isinstance(steps[-1], BreakOff) else None
    for index, step in enumerate(steps):
        block, deltas = _block(step)
        yield {"type": "content_block_start", "index": index, "content_block": block}
        for delta in deltas:
            yield {"type": "content_block_delta", "index": index, "delta": delta}
        if broken and index == len(steps) - 1:
            if broken.overloaded:
                yield {"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}
            return
        yield {"type": "content_block_stop", "index": index}
    reason = "tool_use" if any(isinstance(step, Call) for step in steps) else "end_turn"
    yield {
        "type": "message_delta",
        "delta": {"stop_reason": reason},
        "usage": {"output_tokens": usage.output},
    }
    yield {"type": "message_stop"}


def _message(request, input_tokens):
    return {
        "id": f"msg_{uuid4().hex}",
        "type": "message",
        "role": "assistant",
        "model": request.model,
        "content": [],
        "usage": {"input_tokens": input_tokens, "output_tokens": 0},
    }


def _block(step):
    match step:
        case Say():
            deltas = ({"type": "text_delta", "text": word} for word in step)
            return {"type": "text", "text": ""}, deltas
        case Think():
            return {"type": "thinking", "thinking": "", "signature": ""}, _thinking(step)
        case Call(name, arguments):
            block = {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": {}}
            return block, [{"type": "input_json_delta", "partial_json": json.dumps(arguments)}]


def _thinking(words):
    for word in words:
        yield {"type": "thinking_delta", "thinking": word}
    yield {"type": "signature_delta", "signature": "c3R1Yg=="}
