"""The requests that a turn can wait for, and the user's answer."""

from typing import Annotated, Literal

from pydantic import Field

from peon_tui.domain.basics import Mode, new_id
from peon_tui.domain.messages import ToolCall
from peon_tui.domain.patterns import EXACTLY, Part
from peon_tui.domain.value import Value


class Approval(Value):
    type: Literal["Approval"] = "Approval"
    id: str = Field(default_factory=new_id)
    call: ToolCall
    reason: str = ""
    routine_edit: bool = False
    """Whether it edits only ordinary files inside the thread's folder."""
    by_rule: bool = False
    """Whether the user's settings or the agent's guards want it asked, whatever the mode."""
    once: bool = False
    """Whether it can be allowed only once: "always" neither answers it nor is offered."""
    parts: tuple[Part, ...] = ()
    """All that it does, in the terms that patterns match. If empty, no pattern answers it."""

    @property
    def scope(self) -> str:
        """What "always" allows, in the words shown to the user. Equal words, equal scope."""
        if self.call.kind == "edit" and self.routine_edit and not self.by_rule:
            return "edit files in this folder"
        if self.call.kind == "execute" and self.call.text:
            return EXACTLY + self.call.text
        return " ".join(filter(None, [self.call.name, self.call.text, *self.call.paths]))


class Choice(Value):
    label: str
    description: str = ""


class Question(Value):
    """One question of the agent's. With no choices it takes free text."""

    text: str
    header: str = ""
    choices: tuple[Choice, ...] = ()
    multiple: bool = False
    free_text: bool = True
    secret: bool = False
    """Whether its reply is masked as it is typed, and is never stored."""


class Questions(Value):
    type: Literal["Questions"] = "Questions"
    id: str = Field(default_factory=new_id)
    questions: tuple[Question, ...]

    def masked(self, answer: "Answer") -> "Answer":
        """Return the answer as it may be stored: without the replies to secret questions."""
        if not any(question.secret for question in self.questions):
            return answer
        if not answer.allowed:
            return answer.but(replies=())
        pairs = zip(self.questions, answer.replies, strict=True)
        replies = tuple(("(secret)",) if question.secret else reply for question, reply in pairs)
        return answer.but(replies=replies, secret_id=answer.secret_id or "")


class PlanReview(Value):
    """A request to accept a plan. The plan itself is the reply that came just before."""

    type: Literal["PlanReview"] = "PlanReview"
    id: str = Field(default_factory=new_id)


Request = Annotated[Approval | Questions | PlanReview, Field(discriminator="type")]


class Answer(Value):
    verdict: Literal["allow", "always", "deny"]
    message: str = ""
    """With a denial: what the agent should do instead, or how to revise the plan."""
    replies: tuple[tuple[str, ...], ...] = ()
    """For each question, the labels chosen or the text typed."""
    mode: Mode = "ask"
    """The mode in which an accepted plan is carried out."""
    unattended: bool = False
    """Whether it is a denial given because there was nobody to ask."""
    secret_id: str | None = None
    """Names the real replies, which go past the log, where some of these are masked."""
    rules: tuple[str, ...] = ()
    """With "always": the patterns to allow from now on. With none, it is the request's scope."""
    for_project: bool = False
    """Whether "always" holds in every thread of the project."""

    @property
    def allowed(self) -> bool:
        return self.verdict != "deny"


UNATTENDED = Answer(verdict="deny", unattended=True)
"""The denial that peon itself gives when there is nobody to ask."""
