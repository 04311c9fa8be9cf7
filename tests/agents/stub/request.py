"""What the stub model received, in one shape for every API."""

from dataclasses import dataclass
from typing import NamedTuple


class Message(NamedTuple):
    role: str  # system, user, assistant or tool
    text: str


@dataclass
class Request:
    api: str
    model: str
    tools: list[str]
    messages: list[Message]
    body: dict

    @property
    def is_side(self):
        """Titles, summaries and quota probes come without tools."""
        return not self.tools

    @property
    def text(self):
        """Everything that the model was told or has said."""
        return "\n".join(message.text for message in self.messages)

    @property
    def prompt(self):
        """The last user message, with whatever the agent added to it."""
        return self.messages[self._prompt_index].text

    @property
    def said(self):
        """What the model is reminded of having said."""
        return [text for role, text in self.messages if role == "assistant" and text]

    @property
    def results(self):
        """What each tool has returned since the last user message."""
        return [text for role, text in self.messages[self._prompt_index :] if role == "tool"]

    @property
    def _prompt_index(self):
        return max(index for index, (role, _) in enumerate(self.messages) if role == "user")


def text_of(content):
    """The text of content that is a string, or a list of blocks of which some have text."""
    if isinstance(content, list):
        return "\n".join(block["text"] for block in content if "text" in block)
    return content or ""
