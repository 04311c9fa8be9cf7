"""The thread that the composer writes to, which may not be stored yet."""

from dataclasses import dataclass, field

from peon_tui.api import Api
from peon_tui.domain.agents import AgentProfile
from peon_tui.domain.basics import new_id
from peon_tui.domain.draft import Draft
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Setup, Thread
from peon_tui.ui.composer.mentions import mentioned_names
from peon_tui.ui.state.thread_cache import ThreadCache


@dataclass(eq=False)
class DraftTarget:
    api: Api
    cache: ThreadCache
    thread_id: str
    _seen: Draft = field(default_factory=Draft)
    """The stored draft as this composer last read or wrote it."""
    _writer: str = ""
    """Marks this composer's saves as versions of one text."""
    _shares_draft: bool = False
    """The draft was read before the thread was stored, so it is still the project's."""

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

    async def load_draft(self) -> Draft:
        self._shares_draft = not isinstance(self.setup, Thread)
        # A new writer, since the text that the old one saved is no longer in the editor.
        self._seen, self._writer = await self.api.drafts.load(self.scope), new_id()
        return self._seen

    async def save_draft(self, draft: Draft) -> None:
        await self.adopt_drafts()
        await self.api.drafts.save(self.scope, draft, seen=self._seen, writer=self._writer)
        self._seen = draft

    async def keep_unsent(self, draft: Draft) -> None:
        await self.adopt_drafts()
        await self.api.drafts.keep_unsent(self.scope, draft)

    async def profile(self) -> AgentProfile:
        return await self.api.agents.profile(self.setup.agent, self.setup.project)

    async def require_images(self) -> None:
        (await self.profile()).require_images(self.setup.agent)

    async def keep_image(self, image: bytes | str) -> str:
        """Copy an image, or the file at a path, to the thread. Returns the copy's path."""
        await self.require_images()
        if isinstance(image, str):
            host, path = split_host(image)
            if host and host == split_host(self.setup.cwd)[0]:
                image = await self.api.files.read_image(self.setup.cwd, path)
            else:
                folder = "/" if image.startswith("/") else self.setup.cwd
                image = await self.api.files.read_image(folder, image)
        return await self.api.drafts.keep_image(self.thread_id, image)

    async def send(self, draft: Draft, *, steer: bool) -> None:
        prompt = Prompt(
            text=draft.expanded(), images=draft.images, files=mentioned_names(draft.text)
        )
        if isinstance(setup := self.setup, Thread):
            await self.api.turns.send(self.thread_id, prompt, steer=steer)
        else:
            await self.api.turns.start(self.thread_id, setup, prompt)

    async def adopt_drafts(self) -> bool:
        """Give a thread that has just been stored what was typed for it. False if it is not so."""
        if not (self._shares_draft and isinstance(self.setup, Thread)):
            return False
        project = self.setup.project
        await self.api.drafts.adopt(project, self.thread_id, seen=self._seen, writer=self._writer)
        self._seen, self._shares_draft = Draft(), False
        return True
