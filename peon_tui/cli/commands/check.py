"""`peon check`: runs a thread's check, and prints its output as it comes."""

import asyncio
import sys
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.backlog import Backlog
from peon_tui.cli.common import print_err, with_api
from peon_tui.cli.exits import ExitCode, report_error
from peon_tui.cli.prompts import require_trust
from peon_tui.domain.events import CheckChanged, Commit, MessageChunkReceived
from peon_tui.domain.safe_text import printable, reveal_hidden


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    await require_trust(api, thread.project)
    output = _LiveOutput(thread.id, args.host)
    unsubscribe = api.events.subscribe(output.hear)
    printing = asyncio.create_task(output.print_all())
    try:
        check = await api.checks.run(thread.id, args.check)
    finally:
        unsubscribe()
        output.end()
        await printing
    if check.edits:
        rows = (f"  {reveal_hidden(str(edit))}" for edit in check.edits)
        print_err("\n".join(["This thread changed the tests or the check:", *rows]))
    if check.state == "passed":
        print_err("The check passed.")
        return ExitCode.OK
    if check.verdict == "passed":
        reason = "The check passed, but the files changed while it ran. Run it again."
    elif check.verdict == "failed":
        reason = f"The check failed. To send the failure to its agent: peon fix {thread.id}"
    else:
        reason = "The check was stopped."
    return report_error(reason, ExitCode.FAILED)


class _LiveOutput:
    """Prints the output of a thread's next check. A slow reader does not hold the check up."""

    def __init__(self, thread_id: str, host: str | None) -> None:
        self._thread_id, self._index, self._length = thread_id, -1, 0
        self._unprinted: Backlog[str | None] = Backlog(host, sys.getsizeof)

    def hear(self, commit: Commit) -> None:
        for event in commit.events if commit.thread_id == self._thread_id else ():
            if isinstance(event, CheckChanged) and self._index < 0:
                self._index = event.check.index
            elif isinstance(event, MessageChunkReceived) and event.index == self._index:
                # Another process's chunks can overlap.
                self._unprinted.put(event.text[max(0, self._length - event.offset) :])
                self._length = max(self._length, event.offset + len(event.text))

    def end(self) -> None:
        self._unprinted.put(None)

    async def print_all(self) -> None:
        while (text := await self._unprinted.get()) is not None:
            await asyncio.to_thread(print, printable(text), end="", flush=True)
