"""An MCP server's request for input (an "elicitation"), put to the user as questions."""

import json
from contextlib import suppress

from peon_tui.domain.requests import Answer, Choice, Question
from peon_tui.providers.conversation import Frame


def questions(request: Frame) -> tuple[Question, ...]:
    server, message = request["mcp_server_name"], request["message"]
    if not (fields := _fields(request)):
        text = "\n".join(filter(None, [message, request.get("url")]))
        choices = (Choice(label="Continue"),)
        return (Question(text=text, header=server, choices=choices, free_text=False),)
    return tuple(
        Question(
            text=f"{message}\n{field.get('description') or field.get('title') or name}",
            header=server,
            choices=tuple(Choice(label=label) for label in _options(field)),
            multiple=field.get("type") == "array",
            free_text=not _options(field),
        )
        for name, field in fields.items()
    )


def response(request: Frame, answer: Answer) -> Frame:
    if not answer.allowed:
        return {"action": "decline"}
    filled = zip(_fields(request).items(), answer.replies, strict=False)
    content = {name: _value(field, replies) for (name, field), replies in filled if any(replies)}
    return {"action": "accept", "content": content}


def _fields(request: Frame) -> dict[str, Frame]:
    return dict((request.get("requested_schema") or {}).get("properties", {}))


def _options(field: Frame) -> dict[str, object]:
    """Each label that the user can choose, and the value that it stands for."""
    match field.get("items", field):
        case {"type": "boolean"}:
            return {"Yes": True, "No": False}
        case {"enum": values}:
            return {str(value): value for value in values}
        case {"oneOf": options} | {"anyOf": options}:
            return {option.get("title", option["const"]): option["const"] for option in options}
    return {}


def _value(field: Frame, replies: tuple[str, ...]) -> object:
    values = [_options(field).get(reply, reply) for reply in replies]
    if field.get("type") in ("number", "integer"):
        # What is not a number goes as typed, and the server says what is wrong with it.
        with suppress(ValueError):
            return json.loads(replies[0], parse_constant=str)
    return values if field.get("type") == "array" else values[0]
