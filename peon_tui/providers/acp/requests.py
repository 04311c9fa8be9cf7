"""Translates an ACP agent's requests, and the user's answers to them."""

from collections.abc import Callable
from dataclasses import dataclass

from peon_tui.domain.requests import Answer, Questions, Request
from peon_tui.providers.conversation import Frame
from peon_tui.providers.forms import Elicitation

CANCELLED = {"outcome": {"outcome": "cancelled"}}


@dataclass(frozen=True)
class AcpRequest:
    request: Request
    result: Callable[[Answer], Frame]
    cancelled: Frame
    """The result if the turn stops first."""


def permission(request: Request, options: list[Frame]) -> AcpRequest:
    """Translate a request for permission. No lasting option is chosen: it could change settings."""
    option_ids = {option["kind"]: str(option["optionId"]) for option in reversed(options)}

    def result(answer: Answer) -> Frame:
        chosen = option_ids.get("allow_once" if answer.allowed else "reject_once")
        if chosen is None:
            return CANCELLED
        return {"outcome": {"outcome": "selected", "optionId": chosen}}

    return AcpRequest(request, result, CANCELLED)


def elicitation(params: Frame) -> AcpRequest:
    form = Elicitation(params["message"], params["requestedSchema"])
    return AcpRequest(Questions(questions=form.questions()), form.response, {"action": "cancel"})
