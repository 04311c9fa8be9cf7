"""Reads what the launcher says on stderr: what was blocked, or why it could not start.

The confined program shares that stream, so a report is only ever shown. It grants nothing.
"""

import re
from collections.abc import Callable

from peon_tui.domain.messages import Notice
from peon_tui.domain.sandbox import blocked_address, blocked_host, blocked_writes
from peon_tui.providers.sandbox.policy import SandboxUnavailable

MAX_HOSTS, MAX_WRITES = 20, 200
_KEPT = 4000
_REPORT = re.compile(r"peon-sandbox: (host|write|failed) (.*)")
# Programs try these in passing, and do without.
_ROUTINE_WRITE = re.compile(
    r"^/(dev|proc|sys)/|^(/tmp)?/(new|old)root|/__pycache__(/|$)|/\.git/(opencode|.*index\.lock)$|\.json\.(lock$|tmp\.)|/peon-sandbox-"
    r"|/skills/\.system|/plugins/store$"
)


class SandboxReports:
    """One sandbox's reports. Each host is announced at once, and writes are collected."""

    def __init__(self, announce: Callable[[Notice], object]) -> None:
        self._announce = announce
        self._hosts: set[str] = set()
        self._writes: list[str] = []
        self._unfinished, self._other, self._failure = b"", "", ""

    def feed(self, data: bytes) -> None:
        *lines, rest = (self._unfinished + data).split(b"\n")
        self._unfinished = rest[-_KEPT:]
        for line in (each.decode(errors="replace") for each in lines):
            match (report := _REPORT.search(line)) and report.groups():
                case ("host", refusal):
                    host, _, reason = refusal.partition(" ")
                    if host not in self._hosts and len(self._hosts) < MAX_HOSTS:
                        self._hosts.add(host)
                        self._announce(
                            blocked_address(host, reason) if reason else blocked_host(host)
                        )
                case ("write", path):
                    if len(self._writes) < MAX_WRITES and not _ROUTINE_WRITE.search(path):
                        self._writes.append(path)
                case ("failed", cause):
                    self._failure = cause
                case _:
                    self._other = f"{self._other}{line}\n"[-_KEPT:]

    def flush(self) -> None:
        """Announce the writes that were blocked since the last time."""
        if self._writes:
            self._announce(blocked_writes(self._writes))
        self._writes, self._hosts = [], set()

    @property
    def stderr(self) -> str:
        """The end of all else that was written there."""
        return self._other + self._unfinished.decode(errors="replace")

    @property
    def failure(self) -> SandboxUnavailable | None:
        cause = f"{self._failure}\n{self.stderr}".strip()
        return SandboxUnavailable(f"{cause}\nSee `peon doctor`.") if self._failure else None
