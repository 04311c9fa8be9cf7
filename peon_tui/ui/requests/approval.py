"""The form that approves a tool call. All of the call is shown, hidden characters included."""

from collections.abc import Mapping
from functools import cached_property, partial

from peon_tui.domain.requests import Answer, Approval
from peon_tui.domain.safe_text import one_line, reveal_hidden, reveal_hidden_in_code
from peon_tui.ui.requests.always import AlwaysForm
from peon_tui.ui.requests.form import RequestForm
from peon_tui.ui.text.diff import DiffBody, change_spans, count_changes
from peon_tui.ui.text.rows import Span
from peon_tui.ui.widgets.pager import PagerBlock, text_block, text_blocks

_TITLES = {"execute": "Run this command?", "edit": "Make this edit?"}


class ApprovalForm(RequestForm):
    def __init__(self, approval: Approval, folder: str) -> None:
        self._approval, self._folder = approval, folder
        self._always: AlwaysForm | None = None

    @property
    def current(self) -> RequestForm:
        return self._always or self

    @property
    def title(self) -> str:
        call = self._approval.call
        return _TITLES.get(call.kind) or f"Allow {one_line(call.name)}?"

    def body(self) -> list[PagerBlock]:
        return self._call

    def options(self) -> Mapping[str, str]:
        always = {} if self._approval.once else {"a": "always…"}
        return {"y": "allow", **always, "n": "deny", "t": "deny and tell"}

    def press(self, key: str) -> Answer | None:
        match key:
            case "y":
                return Answer(verdict="allow")
            case "n":
                return Answer(verdict="deny")
            case "a":
                self._always = AlwaysForm(self._approval)
            case "t":
                self.reply_hint = "Tell the agent what to do instead"
        return None

    def back(self) -> bool:
        if self._always is None:
            return super().back()
        if not self._always.back():
            self._always = None
        return True

    @cached_property
    def _call(self) -> list[PagerBlock]:
        call, body = self._approval.call, []
        said = {"", *(self._named(diff.path) for diff in call.diffs)}
        for subject in (call.text, *call.paths):
            if (name := self._named(subject)) not in said:
                said.add(name)
                body += text_blocks(
                    reveal_hidden(subject if call.kind == "execute" else name), "bold"
                )
        for diff in call.diffs:
            name, changes = (
                reveal_hidden(self._named(diff.path)),
                change_spans(*count_changes(diff)),
            )
            body.append(text_block(Span(name, "bold"), *changes))
            drawing = DiffBody(diff, clean=reveal_hidden_in_code)
            body += (partial(drawing.rows, block) for block in range(len(drawing)))
        if reason := self._approval.reason:
            body += text_blocks(reveal_hidden(reason), "muted")
        return body or text_blocks(reveal_hidden(call.name), "bold")

    def _named(self, path: str) -> str:
        return path.removeprefix(f"{self._folder}/")
