"""Claude Code's frames as provider events. No I/O. Frames that it does not know give none."""

import time
from collections.abc import Iterator

from peon_tui.domain import provider_events as pe
from peon_tui.providers.claude import commands, failures
from peon_tui.providers.claude.translation.limits import limits_of, plan_of
from peon_tui.providers.claude.translation.messages import (
    COMPACTED,
    MessageTranslator,
    command_output,
)
from peon_tui.providers.claude.translation.tasks import TaskTracker
from peon_tui.providers.claude.translation.tools import blocks_of, text_of
from peon_tui.providers.claude.translation.usage import ClaudeUsageMeter
from peon_tui.providers.conversation import Frame

Events = Iterator[pe.ProviderEvent]


class ClaudeTranslator:
    def __init__(self, cwd: str, anchor: str = "") -> None:
        self.messages = MessageTranslator(cwd)
        self.tasks = TaskTracker()
        self._meter = ClaudeUsageMeter()
        self._session_id = ""
        self._anchor = anchor
        self._streaming_id = self._streamed_id = ""
        self._api_error = ""
        self._reset_time: float | None = None
        self._block = 0
        self._block_keys: dict[int, str] = {}
        """The key of each block of the message that is streaming, by the block's index."""
        self._notices_sent: set[pe.Notice] = set()

    def translate(self, frame: Frame) -> Events:
        match frame:
            case {"type": "stream_event", "event": event} if not frame.get("parent_tool_use_id"):
                yield from self._stream_event(event)
                if abandoned := frame.get("abandoned_blocks"):
                    yield from self._abandon(abandoned["from_block_index"])
            case {"type": "assistant", "parent_tool_use_id": str(parent), "message": message}:
                yield from self.messages.assistant(message["content"], parent)
            case {"type": "assistant", "message": message}:
                yield from _withdrawal(frame.get("supersedes"))
                yield from self._assistant(frame, message)
                yield from self._move_anchor(frame)
            case {"type": "user", "message": message}:
                yield from self.messages.results(message["content"], frame.get("tool_use_result"))
                if not frame.get("parent_tool_use_id"):
                    yield from self._move_anchor(frame)
            case {"type": "result"}:
                if frame.get("terminal_reason") == "completed" and frame.get("is_error"):
                    yield pe.Notice(text=failures.error_text(frame), level="warning")
                yield self._meter.report(frame)
                self.messages.schedule.drop_past(time.time())
                yield from self.tasks.schedule(self.messages.schedule.names)
            case {"type": "system"}:
                yield from _withdrawal(frame.get("retracted_message_uuids"))
                yield from self.tasks.follow(frame)
                yield from self._system(frame)
            case {"type": "rate_limit_event", "rate_limit_info": limit}:
                resets = limit.get("resetsAt") if limit["status"] == "rejected" else None
                self._reset_time = float(resets) if resets else None
                limits = limits_of(limit, time.time())
                # An API key that is throttled gets this frame too, with no window.
                if limits.windows or limits.overage:
                    self._meter.is_estimate = True
                    yield pe.LimitsReported(limits=limits)
            case {"type": "conversation_reset"}:
                self._anchor = ""
                self._meter.restart()
                yield pe.Notice(text="The agent's context was cleared.")
                yield pe.UsageReported(context=self._meter.context())
                yield self.messages.todos.clear()

    def account(self, account: Frame) -> pe.LimitsReported:
        plan = plan_of(account, time.time())
        self._meter.is_estimate = plan.subscribed
        return pe.LimitsReported(limits=plan)

    def failure(self, result: Frame) -> pe.Error | None:
        cause, self._api_error = self._api_error, ""
        return failures.failure(result, cause, self._reset_time)

    def session(self) -> Events:
        if self._session_id:
            yield pe.SessionReached(session_id=self._session_id, anchor=self._anchor)

    def _move_anchor(self, message: Frame) -> Events:
        """Move the anchor to this message, since an interrupt can make any the turn's last."""
        self._anchor = str(message["uuid"])
        return self.session()

    def _abandon(self, first_block: int) -> Events:
        """Withdraw the streamed blocks that Claude Code drops when a reply breaks off."""
        if self._block not in self._block_keys:
            self._block_keys[self._block] = key = f"{self._streaming_id}:{self._block}"
            yield pe.MessageBreak(key=key)
        yield from _withdrawal([key for n, key in self._block_keys.items() if n >= first_block])

    def _stream_event(self, event: Frame) -> Events:
        match event:
            case {"type": "content_block_delta", "delta": {"type": "text_delta", "text": text}}:
                self._streamed_id = self._streaming_id
                yield pe.TextDelta(text=text)
            case {"type": "content_block_delta", "delta": {"thinking": text}}:
                self._streamed_id = self._streaming_id
                yield pe.ThinkingDelta(text=text)
            case {"type": "content_block_start", "content_block": block}:
                self._block = event["index"]
                yield pe.MessageBreak()
                if block.get("name") in ("Write", "Edit"):
                    yield pe.Activity(text="Preparing an edit")
            case {"type": "message_start", "message": message}:
                self._streaming_id, self._block, self._block_keys = message["id"], 0, {}
                self._meter.restart()
                self._meter.count(message["usage"])
            case {"type": "message_delta", "usage": usage}:
                self._meter.count(usage)
                if context := self._meter.context():
                    yield pe.UsageReported(context=context)

    def _assistant(self, frame: Frame, message: Frame) -> Events:
        if frame.get("is_api_error_message"):
            # The result that follows repeats the text.
            self._api_error = str(frame.get("error"))
        elif (frame.get("local_command_outcome") or {}).get("kind") == "unavailable_headless":
            yield commands.unavailable(text_of(message["content"]))
        elif frame.get("local_command_source"):
            yield from command_output(text_of(message["content"]))
        else:
            blocks = blocks_of(message["content"])
            if message.get("id") == self._streamed_id:
                blocks = [block for block in blocks if block["type"] == "tool_use"]
                self._block_keys[self._block] = frame["uuid"]
                yield pe.MessageBreak(key=frame["uuid"])
            for event in self.messages.assistant(blocks, None):
                yield event.but(key=frame["uuid"]) if isinstance(event, pe.MessageBreak) else event

    def _system(self, frame: Frame) -> Events:
        match frame:
            case {"subtype": "init", "session_id": str(session_id)}:
                self._session_id, self._meter.model = session_id, frame["model"]
                yield from self.session()
                for server in frame["mcp_servers"]:
                    if server["status"] in ("failed", "needs-auth"):
                        yield from self._once(failures.server_warning(server))
            case {"subtype": "session_title_changed", "title": str(title)} if title:
                yield pe.TitleSuggested(title=title)
            case {"subtype": "api_retry"}:
                yield failures.retry(frame)
            case {"subtype": "status", "status": "compacting"}:
                yield pe.Activity(text="Compacting the conversation")
            case {"subtype": "status", "compact_error": reason}:
                yield pe.Notice(text=f"Compaction failed: {reason}", level="warning")
            case {"subtype": "compact_boundary", "compact_metadata": sizes}:
                self._meter.restart(sizes.get("post_tokens", 0))
                yield COMPACTED
                yield pe.UsageReported(context=self._meter.context())
            case {"subtype": "local_command_output", "content": text}:
                yield from command_output(text)
            case _ if notice := _notice(frame):
                yield notice

    def _once(self, notice: pe.Notice) -> Events:
        if notice not in self._notices_sent:
            self._notices_sent.add(notice)
            yield notice


def _withdrawal(keys: list[str] | None) -> Events:
    if keys:
        yield pe.MessagesWithdrawn(keys=tuple(keys))


def _notice(frame: Frame) -> pe.Notice | None:
    match frame:
        case {"subtype": "informational", "level": "notice" | "suggestion", "content": text}:
            return pe.Notice(text=text)
        case {"subtype": "notification", "priority": "high" | "immediate", "text": text}:
            return pe.Notice(text=text)
        case {"subtype": "informational", "level": "warning", "content": text} | {
            "subtype": "model_refusal_fallback" | "model_refusal_no_fallback",
            "content": text,
        }:
            return pe.Notice(text=text, level="warning")
        case {"subtype": "hook_response", "outcome": "error", "hook_name": name, "output": output}:
            return pe.Notice(text=f"The hook {name} failed.", level="warning", detail=output)
        case {"subtype": "session_writes_lost"}:
            text = "Claude Code could not save its session: the disk or your quota is full."
            return pe.Notice(text=text, level="error")
    return None
