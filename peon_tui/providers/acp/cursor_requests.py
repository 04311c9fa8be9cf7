"""Cursor's own requests, for questions and plans. Refused one, it accepts the plan by itself."""

from peon_tui.domain import provider_events as pe
from peon_tui.domain.requests import Answer, Choice, PlanReview, Question, Questions
from peon_tui.providers.acp.requests import CANCELLED, AcpRequest
from peon_tui.providers.conversation import Frame


def translate(method: str, params: Frame) -> tuple[list[pe.ProviderEvent], AcpRequest] | None:
    """Return the events to show first and the request, or None for any other method."""
    match method:
        case "cursor/ask_question":
            return [], _questions(params["questions"])
        case "cursor/create_plan":
            plan: list[pe.ProviderEvent] = [pe.MessageBreak(), pe.TextDelta(text=params["plan"])]
            return plan, AcpRequest(PlanReview(), _verdict, CANCELLED)
    return None


def _verdict(answer: Answer) -> Frame:
    return {"outcome": {"outcome": "accepted" if answer.allowed else "rejected"}}


def _questions(asked: list[Frame]) -> AcpRequest:
    def result(answer: Answer) -> Frame:
        if not answer.allowed:
            return {"outcome": {"outcome": "skipped"}}
        answers = [
            {
                "questionId": question["id"],
                "selectedOptionIds": [o["id"] for o in question["options"] if o["label"] in reply],
            }
            for question, reply in zip(asked, answer.replies, strict=False)
        ]
        return {"outcome": {"outcome": "answered", "answers": answers}}

    questions = tuple(
        Question(
            text=question["prompt"],
            choices=tuple(Choice(label=option["label"]) for option in question["options"]),
            multiple=bool(question.get("allowMultiple")),
            free_text=False,
        )
        for question in asked
    )
    return AcpRequest(Questions(questions=questions), result, CANCELLED)
