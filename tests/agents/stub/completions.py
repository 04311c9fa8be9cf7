"""OpenAI's Chat Completions API, with OpenCode's tools."""

import json
from uuid import uuid4

from tests.agents.stub.request import Message, Request, text_of
from tests.agents.stub.responses import error as error
from tests.agents.stub.steps import Call, Delegate, Edit, ListTodo, Read, Run, Say, Think, Write


def read(path, body):
    messages = [Message(each["role"], text_of(each.get("content"))) for each in body["messages"]]
    tools = [tool["function"]["name"] for tool in body.get("tools", [])]
    return Request("completions", body["model"], tools, messages, body)


def tool_call(step):
    match step:
        case Run(command):
            return Call("bash", {"command": command, "description": "Run a command"})
        case Read(path):
            return Call("read", {"filePath": path})
        case Write(path, content):
            return Call("write", {"filePath": path, "content": content})
        case Edit(path, old, new):
            return Call("edit", {"filePath": path, "oldString": old, "newString": new})
        case ListTodo(text):
            todo = {"content": text, "status": "pending", "priority": "high"}
            return Call("todowrite", {"todos": [todo]})
        case Delegate(prompt):
            task = {"description": "Help out", "prompt": prompt, "subagent_type": "general"}
            return Call("task", task)
    return step


def stream(request, steps, usage):
    chunk = {"id": f"chatcmpl-{uuid4().hex}", "model": request.model}
    chunk |= {"object": "chat.completion.chunk", "created": 0}
    for delta in _deltas(steps):
        yield {**chunk, "choices": [{"index": 0, "delta": delta}]}
    reason = "tool_calls" if any(isinstance(step, Call) for step in steps) else "stop"
    tokens = {
        "prompt_tokens": usage.input,
        "completion_tokens": usage.output,
        "total_tokens": usage.input + usage.output,
    }
    choice = {"index": 0, "delta": {}, "finish_reason": reason}
    yield {**chunk, "choices": [choice], "usage": tokens}


def _deltas(steps):
    calls = 0
    for step in steps:
        match step:
            case Say():
                yield from ({"content": word} for word in step)
            case Think():
                yield from ({"reasoning_content": word} for word in step)
            case Call(name, arguments):
                function = {"name": name, "arguments": json.dumps(arguments)}
                call = {"index": calls, "id": f"call_{uuid4().hex}", "type": "function"}
                yield {"tool_calls": [{**call, "function": function}]}
                calls += 1
