"""Sending prompts, answering requests, and stopping, continuing and waiting for turns.

Before any prompt, a thread takes in the turns that its session has had in the agent's own app.
"""

from collections.abc import AsyncGenerator
from typing import Protocol

from peon_tui.domain.basics import PeonError
from peon_tui.domain.events import Event
from peon_tui.domain.messages import Prompt
from peon_tui.domain.requests import Answer
from peon_tui.domain.state import Setup, Thread


class NotRecorded(PeonError):
    """The store failed while a thread was being waited for, so its turn may never be closed."""


class TurnsApi(Protocol):
    async def start(self, thread_id: str, setup: Setup, prompt: Prompt) -> None:
        """Store a new thread under an id from `new_id`, and `send` its first prompt."""

    async def send(self, thread_id: str, prompt: Prompt, *, steer: bool = False) -> None:
        """Start a turn, or queue the prompt behind the running one, or steer that one.

        The prompt's images come from `drafts.keep_image`. Its files may be relative to the
        thread's folder, and names of no file are dropped. Raises `Untrusted`.
        """

    def run(
        self, thread_id: str, prompt: Prompt, setup: Setup | None = None
    ) -> AsyncGenerator[Event, None]:
        """`send` a prompt, or with a setup `start` a thread, and stream that turn's events.

        If the prompt has to wait, its `PromptQueued` comes first. The stream ends when the turn
        has been closed, and raises if the prompt will not be sent. Closing it stops no turn.
        """

    async def wait(self, thread_id: str) -> Thread | None:
        """Wait until the thread needs an answer or has no work left. None means it was deleted."""

    async def answer(self, thread_id: str, request_id: str, answer: Answer) -> None:
        """Answer a request. Raises `Rejected` if it is no longer waiting.

        An "always" for the project also answers what it allows in the project's other threads.
        """

    async def interrupt(self, thread_id: str, turn: int | None = None) -> None:
        """Interrupt that turn, or whatever is running, without waiting for the agent to stop."""

    async def stop(self, thread_id: str) -> None:
        """Interrupt the thread, wait until its agent has stopped, and call off `continue_at`."""

    async def unqueue(self, thread_id: str, prompt_id: str) -> None:
        """Take a prompt off the queue. Raises `Rejected` if the agent has it already."""

    async def resume_queue(self, thread_id: str) -> None:
        """Send the first prompt of a queue that a failure or an interrupt has paused."""

    async def continuation(self, thread_id: str) -> Prompt:
        """Return the prompt that `continue_now` would send. Refuses if no turn is unfinished."""

    async def continue_now(self, thread_id: str) -> None:
        """Have the agent go on with a turn that failed or was cut short. Raises `Untrusted`."""

    async def continue_at(self, thread_id: str, due: float | None) -> None:
        """Continue at that time, or with None call that off. It shows as `Thread.continue_at`.

        It is stored, and happens once, with or without a window. Any other turn calls it off.
        """
