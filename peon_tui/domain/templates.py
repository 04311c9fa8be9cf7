"""Prompt templates: text that `/NAME ARGUMENTS` stands for, whichever agent gets it."""

import re

from peon_tui.domain.value import Value

_INVOCATION = re.compile(r"/([\w:.-]+)(?:\s+(.*))?", re.DOTALL)
_ARGUMENTS = re.compile(r"\$ARGUMENTS(?![A-Z_0-9])|\$\{ARGUMENTS\}")
_FRONT_MATTER = re.compile(r"\A\s*---[ \t]*\n([\w-]+ *:.*?\n)---[ \t]*(?:\n|\Z)", re.DOTALL)
_FIELD = re.compile(r"^([\w-]+) *:[ \t]*(.*)$", re.MULTILINE)
_DESCRIPTION_CHARACTERS = 120


class Template(Value):
    name: str
    description: str = ""
    body: str = ""

    @classmethod
    def parse(cls, name: str, text: str) -> "Template":
        """Read a template. The header of an agent's own command file gives only a description."""
        fields: dict[str, str] = {}
        if header := _FRONT_MATTER.match(text):
            fields, text = dict(_FIELD.findall(header[1])), text[header.end() :]
        body = text.strip()
        about = fields.get("description", "").strip("\"'>|- ") or body.partition("\n")[0]
        return cls(name=name, description=about[:_DESCRIPTION_CHARACTERS], body=body)

    @property
    def takes_arguments(self) -> bool:
        return bool(_ARGUMENTS.search(self.body))

    def filled(self, arguments: str) -> str:
        """Put the arguments in place of each `$ARGUMENTS`, or else after the text."""
        if self.takes_arguments:
            return _ARGUMENTS.sub(lambda _: arguments, self.body).strip()
        return f"{self.body}\n\n{arguments}".strip()


def invocation_in(text: str) -> tuple[str, str] | None:
    """Split `/NAME ARGUMENTS` in two. Any other prompt gives None."""
    found = _INVOCATION.fullmatch(text.strip())
    return (found[1], found[2] or "") if found else None
