"""May the agent make this call? All of it is shown, with hidden characters spelt out."""

import re
from collections.abc import Iterator, Mapping

from textual.content import Content

from peon_tui.domain.messages import FileDiff
from peon_tui.domain.plain import one_line, revealed
from peon_tui.domain.requests import Answer, Approval
from peon_tui.ui.requests.form import MUTED, Form, styled_lines

_TITLES = {"execute": "Run this command?", "edit": "Make this edit?"}
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_STYLES = {"+": "$text-success", "-": "$text-error"}


class ApprovalForm(Form):
    def __init__(self, approval: Approval, folder: str) -> None:
        self._approval, self._folder = approval, folder
        self._confirming = False

    @property
    def title(self) -> str:
        if self._confirming:
            return "Always allow this in this thread?"
        call = self._approval.call
        return _TITLES.get(call.kind) or f"Allow {one_line(call.name)}?"

    def lines(self) -> list[Content]:
        if self._confirming:
            return styled_lines(revealed(self._approval.scope), "bold")
        call = self._approval.call
        patched = [diff.path for diff in call.diffs]
        lines = []
        for subject in dict.fromkeys([call.text, *call.paths]):
            if subject and self._named(subject) not in map(self._named, patched):
                lines += styled_lines(revealed(subject), "bold")
        for diff in call.diffs:
            lines += styled_lines(revealed(self._named(diff.path)), "bold")
            lines += _diff_lines(diff)
        if reason := self._approval.reason:
            lines += styled_lines(revealed(reason), MUTED)
        return lines or styled_lines(revealed(call.name), "bold")

    def options(self) -> Mapping[str, str]:
        if self._confirming:
            return {"enter": "always allow", "escape": "back"}
        return {"y": "allow", "a": "always in this thread", "n": "deny", "t": "deny and tell"}

    def press(self, key: str) -> Answer | None:
        match key:
            case "y":
                return Answer(verdict="allow")
            case "n":
                return Answer(verdict="deny")
            case "enter":
                return Answer(verdict="always")
            case "a":
                self._confirming = True
            case "t":
                self.reply_hint = "Tell the agent what to do instead"
        return None

    def back(self) -> bool:
        confirming, self._confirming = self._confirming, False
        return confirming or super().back()

    def _named(self, path: str) -> str:
        return path.removeprefix(f"{self._folder}/")


def _diff_lines(diff: FileDiff) -> Iterator[Content]:
    old = new = 0
    for index, line in enumerate(diff.patch.removesuffix("\n").split("\n")):
        sign = line[:1]
        if hunk := _HUNK.match(line):
            old, new = map(int, hunk.groups())
            if index:
                yield Content.styled("   ⋮", MUTED)
            continue
        number = "" if sign == "\\" else old if sign == "-" else new
        # Tabs indent code, so in a diff they hide nothing.
        text = revealed(f"{sign} {line[1:].expandtabs(4)}")
        yield Content.assemble((f"{number:>4} ", MUTED), (text, _STYLES.get(sign, "")))
        old, new = old + (sign in "- "), new + (sign in "+ ")
