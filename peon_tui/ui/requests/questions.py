"""The form that puts the agent's questions in turn, and answers them together after the last."""

from collections.abc import Mapping

from rich.cells import cell_len

from peon_tui.domain.requests import Answer, Question, Questions
from peon_tui.domain.safe_text import one_line, printable
from peon_tui.ui.requests.form import RequestForm
from peon_tui.ui.text.rows import Span
from peon_tui.ui.widgets.pager import PagerBlock, text_block

_WIDEST_COLUMN = 28


class QuestionsForm(RequestForm):
    _cursor: int
    _ticked: set[int]

    def __init__(self, request: Questions) -> None:
        self._questions = request.questions
        self._replies: list[tuple[str, ...]] = []
        self._begin_question()

    @property
    def title(self) -> str:
        total = len(self._questions)
        title = f"Question {len(self._replies) + 1} of {total}" if total > 1 else "Question"
        return " · ".join(filter(None, [title, one_line(self._question.header)]))

    @property
    def in_view(self) -> int:
        return self._cursor + 1 if self._cursor else 0

    @property
    def reply_is_secret(self) -> bool:
        return self._question.secret

    def body(self) -> list[PagerBlock]:
        choices = map(self._choice, range(len(self._question.choices)))
        return [text_block(Span(printable(self._question.text), "bold")), *choices]

    def options(self) -> Mapping[str, str]:
        question = self._question
        options = {}
        if question.choices:
            options = (
                {"space": "tick", "enter": "done"} if question.multiple else {"enter": "choose"}
            )
        if question.free_text or not question.choices:
            options["t"] = "type an answer"
        if self._replies:
            options["left"] = "back"
        return options | {"n": "skip"}

    def takes(self, key: str) -> bool:
        return super().takes(key) or self._numbered(key) is not None

    def navigate(self, key: str) -> bool:
        if (step := {"up": -1, "down": 1}.get(key)) and self._question.choices:
            self._cursor = (self._cursor + step) % len(self._question.choices)
        elif key == "left" and self._replies:
            self._replies.pop()
            self._begin_question()
        else:
            return False
        return True

    def press(self, key: str) -> Answer | None:
        if (index := self._numbered(key)) is not None:
            self._cursor, key = index, "space" if self._question.multiple else "enter"
        match key:
            case "space":
                self._ticked ^= {self._cursor}
            case "enter":
                self._ticked = self._ticked or {self._cursor}
                return self._settle()
            case "t":
                self.reply_hint = self._hint
            case "n":
                return Answer(verdict="deny")
        return None

    def reply(self, text: str) -> Answer | None:
        return self._settle(text)

    @property
    def _question(self) -> Question:
        return self._questions[len(self._replies)]

    @property
    def _hint(self) -> str:
        return (
            "Type the secret. peon does not store it"
            if self._question.secret
            else "Type your answer"
        )

    def _begin_question(self) -> None:
        self._cursor = 0
        self._ticked = set()
        self.reply_hint = "" if self._question.choices else self._hint

    def _numbered(self, key: str) -> int | None:
        numbers = [str(index + 1) for index in range(len(self._question.choices))]
        return numbers.index(key) if key in numbers else None

    def _settle(self, *typed: str) -> Answer | None:
        reply = (*(self._question.choices[index].label for index in sorted(self._ticked)), *typed)
        if len(self._replies) + 1 == len(self._questions):
            return Answer(verdict="allow", replies=(*self._replies, reply))
        self._replies.append(reply)
        self._begin_question()
        return None

    def _choice(self, index: int) -> PagerBlock:
        """Draw a choice. Its link is the key that a click on it presses."""
        choice, key = self._question.choices[index], str(index + 1)
        mark, style = ("▸", "bold accent") if index == self._cursor else (" ", "")
        box = ("[x] " if index in self._ticked else "[ ] ") if self._question.multiple else ""
        label = one_line(choice.label)
        widest = max(cell_len(one_line(each.label)) for each in self._question.choices)
        gap = " " * max(0, min(widest, _WIDEST_COLUMN) - cell_len(label))
        return text_block(
            Span(label, style, key),
            Span(f"{gap}  {one_line(choice.description)}".rstrip(), "muted", key),
            lead=Span(f"{mark} {key}. {box}", style),
        )
