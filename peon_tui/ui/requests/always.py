"""The step after `a` on an approval: what to allow from now on, and where.

No letter is a key here, so that a typed word which begins with `a` cannot make a rule.
"""

import shlex
from collections.abc import Mapping

from peon_tui.domain.basics import PeonError
from peon_tui.domain.patterns import EXACTLY, rules_for, suggested
from peon_tui.domain.requests import Answer, Approval
from peon_tui.domain.safe_text import reveal_hidden
from peon_tui.ui.requests.form import RequestForm
from peon_tui.ui.text.rows import Span
from peon_tui.ui.widgets.pager import PagerBlock, text_block, text_blocks


class AlwaysForm(RequestForm):
    reply_verb = "always allow"

    def __init__(self, approval: Approval) -> None:
        self._approval, self._patterns = approval, suggested(approval.parts)
        self._scope = text_blocks(reveal_hidden(approval.scope), "bold")
        self._cursor, self._problem = 0, ""
        self._choices = [(False, False)]
        """Each is whether it allows a pattern, and whether it holds for the project."""
        if approval.scope.startswith(EXACTLY):
            self._choices.append((False, True))
        if approval.parts:
            self._choices += [(True, False), (True, True)]

    @property
    def title(self) -> str:
        return f"Always allow this in this {_place(self._choices[self._cursor][1])}?"

    @property
    def in_view(self) -> int:
        return len(self._scope) + self._cursor if self._cursor and not self.reply_hint else 0

    def body(self) -> list[PagerBlock]:
        if self.reply_hint:
            advice = self._problem or "One rule a line. A last * stands for any further words."
            return text_blocks(reveal_hidden(advice), "error" if self._problem else "muted")
        rows = map(self._row, range(len(self._choices))) if len(self._choices) > 1 else ()
        return [*self._scope, *rows]

    def options(self) -> Mapping[str, str]:
        is_pattern = self._choices[self._cursor][0]
        if is_pattern and not self._patterns:
            return {"enter": "write it", "escape": "back"}
        edit = {"right": "edit"} if is_pattern else {}
        return {"enter": "always allow", **edit, "escape": "back"}

    def navigate(self, key: str) -> bool:
        numbers = [str(index + 1) for index in range(len(self._choices))]
        if len(numbers) > 1 and key in ("up", "down"):
            self._cursor = (self._cursor + (1 if key == "down" else -1)) % len(numbers)
        elif len(numbers) > 1 and key in numbers:
            self._cursor = numbers.index(key)
        else:
            return False
        return True

    def press(self, key: str) -> Answer | None:
        is_pattern, for_project = self._choices[self._cursor]
        if key == "enter" and (self._patterns or not is_pattern):
            rules = self._patterns if is_pattern else ()
            return Answer(verdict="always", rules=rules, for_project=for_project)
        commands = (shlex.join(part) for part in self._approval.parts if part[0] != "cd")
        self.reply_hint, self._problem = "A rule, such as: pytest *", ""
        self.prefill = "\n".join(self._patterns or commands)
        return None

    def reply(self, text: str) -> Answer | None:
        try:
            rules = rules_for(self._approval.parts, filter(str.strip, text.split("\n")))
        except PeonError as error:
            self._problem, self.prefill = str(error), text
            return None
        return Answer(verdict="always", rules=rules, for_project=self._choices[self._cursor][1])

    def back(self) -> bool:
        if self.reply_hint:
            self.prefill = ""
        return super().back()

    def _row(self, index: int) -> PagerBlock:
        """Draw a choice. Its link is the key that a click on it presses."""
        (is_pattern, for_project), key = self._choices[index], str(index + 1)
        mark, style = ("▸", "bold accent") if index == self._cursor else (" ", "")
        patterns = reveal_hidden(", ".join(self._patterns)) or "A rule that you write"
        return text_block(
            Span(patterns if is_pattern else "Exactly this", style, key),
            Span(f"  in this {_place(for_project)}", "muted", key),
            lead=Span(f"{mark} {key}. ", style),
        )


def _place(for_project: bool) -> str:
    return "project" if for_project else "thread"
