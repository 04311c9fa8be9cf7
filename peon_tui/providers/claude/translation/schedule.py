"""The prompts that Claude Code has scheduled for itself. They die with its process."""

import math
from typing import NamedTuple

from peon_tui.providers.conversation import Frame

_WAKE_UP = "wake-up"
"""The key of the scheduled wake-up. There is one at a time, and it has no id."""


class _Job(NamedTuple):
    name: str
    ends_at: float


class Schedule:
    def __init__(self) -> None:
        self._jobs: dict[str, _Job] = {}

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(job.name for job in self._jobs.values())

    def apply(self, tool: str, arguments: Frame, details: object) -> None:
        """Update the schedule from a tool call that has succeeded."""
        match tool, arguments, details:
            case "CronCreate", {"prompt": prompt}, dict(job):
                ends_at = math.inf if job.get("recurring") else job.get("nextFireAt", math.inf)
                self._jobs[job["id"]] = _Job(f"{job['humanSchedule']}: {prompt}", ends_at / 1000)
            case "CronDelete", {"id": job_id}, _:
                self._jobs.pop(job_id, None)
            case "ScheduleWakeup", _, {"scheduledFor": 0}:
                self._jobs.pop(_WAKE_UP, None)
            case "ScheduleWakeup", _, {"scheduledFor": milliseconds}:
                reason = arguments.get("reason", "no reason given")
                self._jobs[_WAKE_UP] = _Job(f"Wake-up: {reason}", milliseconds / 1000)

    def drop_past(self, now: float) -> None:
        self._jobs = {job_id: job for job_id, job in self._jobs.items() if job.ends_at > now}
