"""A running command's output. Claude Code does not send it, but gives its tail on request.

A command can be asked about once it has become a task, which takes about three seconds.
"""

import asyncio
from contextlib import suppress

from peon_tui.domain.provider_events import ToolOutput
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.claude.control import ControlChannel
from peon_tui.providers.conversation import Frame, ProcessLink

POLL_SECONDS = 0.5


class LiveOutput:
    def __init__(self, control: ControlChannel, link: ProcessLink) -> None:
        self._control, self._link = control, link
        self._running: set[str] = set()

    def follow(self, frame: Frame) -> None:
        match frame:
            case {"subtype": "task_started", "task_type": "local_bash", "is_backgrounded": False}:
                self._running.add(frame["task_id"])
                self._link.spawn(self._poll(frame["task_id"], frame["tool_use_id"]))
            case {"subtype": "task_notification" | "task_updated", "task_id": task_id}:
                self._running.discard(task_id)

    def stop(self) -> None:
        self._running.clear()

    async def _poll(self, task_id: str, call_id: str) -> None:
        seen = 0
        with suppress(AgentError):
            while task_id in self._running:
                reply = await self._control.request("get_task_output", task_id=task_id)
                tail, total = reply["output"].encode(), reply["total_bytes"]
                if (unseen := total - seen) > 0:
                    gap = "\n…\n" if unseen > len(tail) else ""
                    text = gap + tail[-unseen:].decode(errors="ignore")
                    self._link.emit(ToolOutput(call_id=call_id, text=text))
                seen = total
                await asyncio.sleep(POLL_SECONDS)
