"""A request to fill in a form (an "elicitation", in MCP and ACP), put to the user as questions."""

import json
from contextlib import suppress

from peon_tui.domain.requests import Answer, Choice, Question
from peon_tui.providers.conversation import Frame


class Elicitation:
    def __init__(self, message: str, schema: Frame | None, asker: str = "") -> None:
        self._message, self._asker = message, asker
        self._fields: dict[str, Frame] = (schema or {}).get("properties") or {}

    def questions(self) -> tuple[Question, ...]:
        """Return a question for each field. A form without fields only asks for a go-ahead."""
        if not self._fields:
            return (self._question(self._message, {"enum": ["Continue"]}),)
        first, *rest = (
            self._question(field.get("description") or field.get("title") or name, field)
            for name, field in self._fields.items()
        )
        return (first.but(text=f"{self._message}\n{first.text}"), *rest)

    def response(self, answer: Answer) -> Frame:
        if not answer.allowed:
            return {"action": "decline"}
        filled = zip(self._fields.items(), answer.replies, strict=False)
        content = {name: _value(field, reply) for (name, field), reply in filled if any(reply)}
        return {"action": "accept", "content": content}

    def _question(self, text: str, field: Frame) -> Question:
        choices = tuple(Choice(label=label) for label in _options(field))
        multiple = field.get("type") == "array"
        return Question(
            text=text, header=self._asker, choices=choices, multiple=multiple, free_text=not choices
        )


def _options(field: Frame) -> dict[str, object]:
    """Each label that the user can choose, and the value that it stands for."""
    match field.get("items") or field:
        case {"type": "boolean"}:
            return {"Yes": True, "No": False}
        case {"oneOf": list(options)} | {"anyOf": list(options)}:
            return {option.get("title", option["const"]): option["const"] for option in options}
        case {"enum": list(values)}:
            return dict(zip(map(str, field.get("enumNames") or values), values, strict=True))
    return {}


def _value(field: Frame, reply: tuple[str, ...]) -> object:
    values = [_options(field).get(label, label) for label in reply]
    if field.get("type") in ("number", "integer"):
        # What is not a number goes as typed, and the asker says what is wrong with it.
        with suppress(ValueError):
            return json.loads(reply[0], parse_constant=str)
    return values if field.get("type") == "array" else values[0]
