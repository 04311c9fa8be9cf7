"""Takes the replies to secret questions to the agent, without their touching the disk.

The log gets only a mask. While such a question waits, the thread's owner holds a named pipe open,
and whichever process answers writes the real replies to that.
"""

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path

from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.requests import Answer, Questions, Request

MAX_BYTES = 16_000
"""About what the smallest pipe holds."""

_LOST = Answer(verdict="deny", message="The user's answer did not arrive. Ask again.")


def asks_for_secret(request: Request) -> bool:
    return isinstance(request, Questions) and any(q.secret for q in request.questions)


class SecretReplies:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._pipes: dict[str, int] = {}
        """The reading end of each thread's pipe."""
        self._received: dict[str, bytes] = {}

    def listen(self, thread_id: str) -> None:
        """Open the thread's pipe, as its owner, until `close`."""
        if thread_id not in self._pipes:
            path = self._path(thread_id)
            self._folder.mkdir(mode=0o700, exist_ok=True)
            path.unlink(missing_ok=True)
            os.mkfifo(path, 0o600)
            self._pipes[thread_id] = os.open(path, os.O_RDONLY | os.O_NONBLOCK)

    def send(self, thread_id: str, answer: Answer) -> Answer:
        """Send the replies to the thread's owner, and return the answer that refers to them."""
        secret_id = new_id()
        line = f"\n{secret_id} {json.dumps(answer.replies)}\n".encode()
        if len(line) > MAX_BYTES:
            raise PeonError(f"A secret answer can hold at most {MAX_BYTES:,} bytes.")
        try:
            pipe = os.open(self._path(thread_id), os.O_WRONLY | os.O_NONBLOCK)
            try:
                os.write(pipe, line)
            finally:
                os.close(pipe)
        except OSError as error:
            raise PeonError(f"The answer could not reach the agent: {error.strerror}.") from error
        return answer.but(secret_id=secret_id)

    def reveal(self, thread_id: str, answer: Answer) -> Answer:
        """Put the real replies back into an answer from the log. The mask never gets out."""
        if answer.secret_id is None:
            return answer
        received = self._received.get(thread_id, b"")
        with suppress(BlockingIOError, KeyError):
            while chunk := os.read(self._pipes[thread_id], MAX_BYTES):
                received += chunk
        self._received[thread_id] = received
        for line in received.decode().splitlines():
            secret_id, _, replies = line.partition(" ")
            if replies and secret_id == answer.secret_id:
                with suppress(ValueError):
                    return answer.but(replies=tuple(map(tuple, json.loads(replies))))
        return _LOST

    def close(self, thread_id: str) -> None:
        self._received.pop(thread_id, None)
        if (pipe := self._pipes.pop(thread_id, None)) is not None:
            os.close(pipe)
            self._path(thread_id).unlink(missing_ok=True)

    def _path(self, thread_id: str) -> Path:
        return self._folder / hashlib.sha256(thread_id.encode()).hexdigest()[:16]
