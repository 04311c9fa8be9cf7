"""The base of the forms that answer a request. A form holds no widget and no thread's state."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import ClassVar

from peon_tui.domain.requests import Answer
from peon_tui.ui.widgets.pager import PagerBlock


class RequestForm(ABC):
    reply_hint = ""
    """While the form takes free text, what the empty field says."""
    reply_verb = "send"
    """What Enter does with that text."""
    prefill: str | None = None
    """Text for the card to put in that field, once."""
    commands: ClassVar[Mapping[str, str]] = {}
    """The slash commands that some of its keys run, in place of an answer."""

    @property
    def current(self) -> "RequestForm":
        """The form that is on show: this one, or a further step that it has opened."""
        return self

    @property
    @abstractmethod
    def title(self) -> str: ...

    @abstractmethod
    def body(self) -> list[PagerBlock]: ...

    @property
    def in_view(self) -> int:
        """The block that must be in view."""
        return 0

    @property
    def reply_is_secret(self) -> bool:
        return False

    @abstractmethod
    def options(self) -> Mapping[str, str]:
        """List the keys to show, with what each does."""

    @abstractmethod
    def press(self, key: str) -> Answer | None:
        """Apply a key that the form `takes`, and return the answer if it is complete."""

    def takes(self, key: str) -> bool:
        return key in self.options()

    def navigate(self, key: str) -> bool:
        """Apply a key that only moves within the form, and say whether it was one."""
        return False

    def reply(self, text: str) -> Answer | None:
        return Answer(verdict="deny", message=text)

    def back(self) -> bool:
        """Undo the step that Esc should undo. False if there is none."""
        replying, self.reply_hint = bool(self.reply_hint), ""
        return replying
