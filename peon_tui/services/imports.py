"""Runs an import, in this process or, where that would stall a screen, in one of its own."""

import asyncio
import contextlib
import json
import os
import sys
from collections.abc import AsyncGenerator, Callable, Mapping

from peon_tui.api.imports import ImportProgress, ImportsApi
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.orchestration.history.importer import HistoryImporter, Importable
from peon_tui.orchestration.history.listed import OpenLister, list_conversations
from peon_tui.orchestration.projects import Projects
from peon_tui.processes.child import ChildProcess
from peon_tui.store.store import Store

_COMMAND = (sys.executable, "-P", "-m", "peon_tui", "import", "--json")


class ImportService(ImportsApi):
    def __init__(
        self,
        importer: HistoryImporter,
        store: Store,
        projects: Projects,
        listers: Callable[[], Mapping[str, OpenLister]],
        apart: bool,
    ) -> None:
        """With `apart`, `peon import` does the work, as reading holds the interpreter for long."""
        self._importer, self._apart = importer, apart
        self._store, self._projects, self._listers = store, projects, listers

    async def count_new(self) -> int:
        return sum([await self._importer.is_new(each) for each in await self._importer.find()])

    def run(self, agent: str | None = None) -> AsyncGenerator[ImportProgress, None]:
        if agent not in (None, *(readable := [*self._importer.histories(), *self._listers()])):
            names = ", ".join(readable)
            raise ConfigError(f'peon cannot import from "{agent}". Choose one of: {names}.')
        return _run_apart(agent) if self._apart else self._run_here(agent)

    async def refresh(self, thread_id: str) -> None:
        await self._importer.refresh(thread_id, find_again=True)

    async def _run_here(self, agent: str | None) -> AsyncGenerator[ImportProgress, None]:
        listers = {name: each for name, each in self._listers().items() if agent in (None, name)}
        in_files = [] if agent in listers else await self._importer.find(agent)
        asking = list_conversations(listers, self._store, self._projects, insist=bool(agent))
        async with asking as listing:
            conversations: list[Importable] = [*in_files, *listing.conversations]
            conversations.sort(key=lambda each: each.session.modified)
            done, total = 0, len(conversations)
            async with contextlib.aclosing(self._importer.run(conversations)) as reports:
                async for report in reports:
                    found, done, problem = report.conversation, done + 1, report.problem
                    file = str(found.session.file)
                    yield ImportProgress(found.agent, file, report.result, problem, done, total)
            for name, problem in listing.problems:
                yield ImportProgress(name, "", "skipped", problem, done, total)


async def _run_apart(agent: str | None) -> AsyncGenerator[ImportProgress, None]:
    child = ChildProcess((output := asyncio.StreamReader()).feed_data)
    child.ended.add_done_callback(lambda _: output.feed_eof())
    try:
        await child.start([*_COMMAND, *([f"--agent={agent}"] if agent else [])], os.sep, os.environ)
        while (line := await output.readline()).endswith(b"\n"):
            yield ImportProgress(**json.loads(line))
    except FileNotFoundError as error:
        raise PeonError("peon has been moved or removed. To import, start it again.") from error
    finally:
        await child.kill()
    if child.stderr or child.ended.result() < 0:
        reason = child.stderr.strip().rpartition("\n")[2].removeprefix("peon: ")
        raise PeonError(f"The import stopped. {reason}")
