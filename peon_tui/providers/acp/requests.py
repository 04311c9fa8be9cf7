"""The agent's requests as peon's, each with the way to put the user's answer."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from peon_tui.domain.requests import Answer, Choice, Question, Questions, Request
from peon_tui.providers.conversation import Frame

_BOOLEANS = {"Yes": True, "No": False}
_CANCELLED = {"outcome": {"outcome": "cancelled"}}


@dataclass(frozen=True)
class Asked:
    request: Request
    result: Callable[[Answer], Frame]
    cancelled: Frame
    """The result if the turn stops first."""


def permission(request: Request, options: list[Frame]) -> Asked:
    """Only once-options are ever chosen: a lasting one could change the agent's settings."""
    option_ids = {option["kind"]: str(option["optionId"]) for option in reversed(options)}

    def result(answer: Answer) -> Frame:
        chosen = option_ids.get("allow_once" if answer.allowed else "reject_once")
        if chosen is None:
            return _CANCELLED
        return {"outcome": {"outcome": "selected", "optionId": chosen}}

    return Asked(request, result, _CANCELLED)


def form(params: Frame) -> Asked:
    """An elicitation: a question for each field of its schema."""
    message, schema = params["message"], params["requestedSchema"]
    fields: dict[str, Frame] = schema.get("properties") or {}
    questions = [_question(name, field) for name, field in fields.items()]
    if questions:
        questions[0] = questions[0].but(text=f"{message}\n{questions[0].text}")
    else:
        questions = [Question(text=message, choices=(Choice(label="OK"),), free_text=False)]
    result = partial(_filled, fields)
    return Asked(Questions(questions=tuple(questions)), result, {"action": "cancel"})


def _question(name: str, field: Frame) -> Question:
    choices = tuple(Choice(label=label) for label in _choices(field))
    return Question(
        text=field.get("description") or field.get("title") or name,
        header=field.get("title") or "",
        choices=choices,
        multiple=field["type"] == "array",
        free_text=not choices,
    )


def _choices(field: Frame) -> dict[str, object]:
    """Each label, with the value that it stands for."""
    if field["type"] == "boolean":
        return dict(_BOOLEANS)
    items = field.get("items") or field
    titled = items.get("oneOf") or items.get("anyOf") or ()
    plain = {value: value for value in items.get("enum") or ()}
    return plain | {option["title"]: option["const"] for option in titled}


def _filled(fields: dict[str, Frame], answer: Answer) -> Frame:
    if not answer.allowed:
        return {"action": "decline"}
    replies = zip(fields.items(), answer.replies, strict=False)
    content = {name: _value(field, reply) for (name, field), reply in replies if reply}
    return {"action": "accept", "content": content}


def _value(field: Frame, reply: tuple[str, ...]) -> object:
    values = [_choices(field).get(label, label) for label in reply]
    try:
        match field["type"]:
            case "array":
                return values
            case "integer":
                return int(reply[0])
            case "number":
                return float(reply[0])
    except ValueError:
        pass  # It goes as typed, and the agent says what it wants instead.
    return values[0]
