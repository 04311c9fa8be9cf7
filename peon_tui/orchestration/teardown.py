"""Ends what runs in a worktree before it goes: its shell commands, then the project's teardown."""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError, Untrusted
from peon_tui.domain.commands import StopShellRun
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.state import Thread
from peon_tui.orchestration.engine import OrchestrationEngine

if TYPE_CHECKING:
    from peon_tui.orchestration.projects import Projects
    from peon_tui.orchestration.sandboxes import Sandboxes

STOP_SECONDS = 10
TEARDOWN_SECONDS = 120
_LAST_CHARACTERS = 300


async def stop_shell_runs(
    engine: OrchestrationEngine, threads: Iterable[Thread], folder: str
) -> None:
    """Stop the commands that these threads run in the folder, whichever process runs them."""

    def inside(thread: Thread) -> list[str]:
        return [run.id for run in thread.shell_runs if Path(run.folder).is_relative_to(folder)]

    for thread in filter(inside, threads):
        for run_id in inside(thread):
            await engine.dispatch(StopShellRun(thread_id=thread.id, run_id=run_id))
        # A peon that is suspended ends them when it goes on.
        with contextlib.suppress(TimeoutError):
            gone = engine.wait_until(thread.id, lambda now: not inside(now))
            await asyncio.wait_for(gone, STOP_SECONDS)


async def tear_down(projects: Projects, sandboxes: Sandboxes, thread: Thread, folder: str) -> str:
    """Run the project's `teardown`, if it has one. Returns a warning if that did not succeed."""
    printed = ""

    async def keep_end(text: str) -> None:
        nonlocal printed
        printed = (printed + text)[-_LAST_CHARACTERS:]

    try:
        if not projects.config(thread.project).teardown:
            return ""
        command = (await projects.trusted_config(thread.project)).teardown
        async with asyncio.timeout(TEARDOWN_SECONDS):
            status = await sandboxes.run_shell(thread, command, folder, keep_end)
    except Untrusted:
        return "The teardown was not run: .peon.toml has changed since you trusted it."
    except TimeoutError:
        return f"The teardown was stopped after {TEARDOWN_SECONDS} seconds."
    except (OSError, PeonError, ConfigError) as error:
        return f"The teardown was not run. {error}"
    if not status:
        return ""
    return f"The teardown failed with status {status}. {one_line(printed)}".strip()
