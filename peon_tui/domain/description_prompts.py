"""Words the request for a commit message or a pull request's description, and reads the reply."""

import re
from collections.abc import Sequence

from peon_tui.domain.outside_text import outside_text
from peon_tui.domain.safe_text import printable

OPENING = "peon needs a draft for the user to edit."
"""How every such prompt begins, by which an import knows that it is no conversation."""
PATCH_CHARACTERS, TASK_CHARACTERS, EXAMPLE_CHARACTERS = 60_000, 8_000, 600

_WANTED = {
    "commit": "Write the commit message for the change below: a subject, and a body if it helps.",
    "pull request": (
        "Write the pull request for the change below: its title on the first line, then a blank "
        "line, then its description in Markdown, which says what changes and why."
    ),
}
_FORM = (
    "Use no tools, change nothing and propose no plan. Claim only what the above shows: tick no "
    "box, and report no test as run, without evidence. Leave out any backslash that I have put "
    "before an @. Reply with the text alone, between <draft> and </draft>."
)


def draft_prompt(
    kind: str, asked: str, reply: str, examples: Sequence[str], template: str, patch: str
) -> str:
    """Write the prompt, from what the user asked, the agent's last reply and the repository."""
    style = "\n\n---\n\n".join(example[:EXAMPLE_CHARACTERS] for example in examples)
    cut = "\n[rest left out]" * (len(patch) > PATCH_CHARACTERS)
    sections = {
        "What was asked:": asked[:TASK_CHARACTERS],
        "The author's last report:": reply[-TASK_CHARACTERS:],
        "Follow the style and language of the project's latest commit messages:": style,
        "Fill in the project's template, keeping its headings:": template,
        "The change:": patch[:PATCH_CHARACTERS] + cut,
    }
    quoted = [f"{title}\n{outside_text(text)}" for title, text in sections.items() if text.strip()]
    return "\n\n".join([f"{OPENING} {_WANTED[kind]}", *quoted, _FORM])


def drafted_text(reply: str) -> str:
    """Return the last draft in a reply, or nothing if it has none."""
    drafts = re.findall(r"<draft>((?:(?!<draft>).)*?)</draft>", reply, re.DOTALL)
    return printable(drafts[-1]).replace("\\@", "@").strip() if drafts else ""
