"""The thread that the composer writes to, which may not be stored yet."""

import asyncio
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import CreateThread, StartTurn, SteerTurn
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Setup, Thread
from peon_tui.services.core import Core
from peon_tui.ui.composer.images import read_image
from peon_tui.ui.composer.mentions import mentioned_files
from peon_tui.ui.editor.draft import Draft
from peon_tui.ui.state.thread_cache import ThreadCache


@dataclass(eq=False)
class DraftTarget:
    core: Core
    cache: ThreadCache
    thread_id: str
    seen: Draft = field(default_factory=Draft)
    """The stored draft as this composer last read or wrote it."""
    writer: str = ""
    """Marks this composer's saves as versions of one text."""

    @property
    def thread(self) -> Thread | None:
        return self.cache.get(self.thread_id)

    @property
    def setup(self) -> Setup:
        """Its settings, which are a `Thread` once it has been stored."""
        return self.cache.setup(self.thread_id)

    @property
    def scope(self) -> str:
        """Whose draft it is. All new threads of a project share one, as their ids do not last."""
        return self.thread_id if isinstance(self.setup, Thread) else self.setup.project

    async def recall(self, key: str) -> Any:
        return await self.core.store.recall(self.scope, key)

    async def remember(self, key: str, value: object) -> None:
        if self.thread or not isinstance(self.setup, Thread):
            await self.core.store.remember(self.scope, key, value)

    async def profile(self) -> AgentProfile:
        return await self.core.agents.profile(self.setup.agent, self.setup.project)

    async def require_images(self) -> None:
        if not (await self.profile()).capabilities.images:
            raise PeonError(f"{self.setup.agent} does not take images.")

    async def keep_image(self, image: bytes | Path) -> str:
        """The path of the thread's own copy."""
        await self.require_images()
        if isinstance(image, Path):
            image = await asyncio.to_thread(read_image, image)
        return await asyncio.to_thread(self.core.attachments.keep, self.thread_id, image)

    async def send(self, draft: Draft, *, steer: bool) -> None:
        prompt = Prompt(
            text=draft.expanded(),
            # A draft can bring images from another thread, whose copies go when it is deleted.
            images=tuple([await self.keep_image(Path(image)) for image in draft.images]),
            files=mentioned_files(draft.text, self.setup.cwd),
        )
        engine, thread_id = self.core.engine, self.thread_id
        await self.core.imports.refresh(thread_id)
        if not isinstance(self.setup, Thread):
            await engine.dispatch(
                CreateThread(thread_id=thread_id, setup=self.setup, prompt=prompt)
            )
            await self.cache.fetch(self.core, thread_id)
        elif steer:
            await engine.dispatch(SteerTurn(thread_id=thread_id, prompt=prompt))
        else:
            await engine.dispatch(StartTurn(thread_id=thread_id, prompt=prompt))
