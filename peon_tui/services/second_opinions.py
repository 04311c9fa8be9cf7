"""Writes the prompts of a second opinion: the reviewer's, and then the author's."""

from itertools import takewhile

from peon_tui.api.changes import ChangesApi
from peon_tui.api.second_opinions import SecondOpinionsApi
from peon_tui.config import Config
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import CreateThread
from peon_tui.domain.messages import AssistantText, Prompt, ToolCall
from peon_tui.domain.outside_text import outside_prose, outside_text
from peon_tui.domain.safe_text import some_of, storable
from peon_tui.domain.state import Setup, Thread
from peon_tui.orchestration.notices import notice_for
from peon_tui.orchestration.reactors.agent_pool import AgentPool
from peon_tui.providers.presets import installed_agents
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.prompt_sender import PromptSender
from peon_tui.store.store import Store

TASK_CHARACTERS, PATCH_CHARACTERS, FILES_NAMED = 8_000, 100_000, 200

_BRIEF = (
    "Review this change, which {author} made. It is already in the files, so read around it as you "
    "need, but change nothing and propose no plan. Look for bugs, missed cases, and ways in which "
    "it falls short of what was asked."
)
_FORM = (
    "Reply with your findings, the most serious first, each with its file and line. "
    "If you find nothing, say so."
)


def findings_prompt(reviewer: str, findings: str) -> Prompt:
    """Word a review for the author."""
    return Prompt(
        text=f"{reviewer} reviewed your changes:\n\n{outside_text(findings, 'markdown')}\n\n"
        "Check each finding against the code. Fix those that hold, and say why others do not."
    )


class SecondOpinionService(SecondOpinionsApi):
    def __init__(
        self,
        config: Config,
        dispatcher: Dispatcher,
        sender: PromptSender,
        store: Store,
        pool: AgentPool,
        changes: ChangesApi,
    ) -> None:
        self._config, self._dispatcher, self._sender = config, dispatcher, sender
        self._store, self._pool, self._changes = store, pool, changes

    async def reviewers(self, project: str) -> list[str]:
        names = [agent.name for agent in installed_agents(self._config)]
        return [name for name in names if await self._can_review(name, project)]

    async def ask(self, author_id: str, agent: str) -> str:
        return await self.ask_as(self._dispatcher.new_id(), author_id, agent)

    async def ask_as(self, reviewer_id: str, author_id: str, agent: str, verdict: str = "") -> str:
        """Start a review under that id. A loop adds the words that ask for a `verdict`."""
        author = await self._dispatcher.thread(author_id)
        if not await self._can_review(agent, author.project):
            raise PeonError(
                f"{agent} cannot review: it has no plan mode, or has yet to run and say so."
            )
        if author.turn:
            raise PeonError("A turn is running. Stop it or let it finish, then ask for a review.")
        parts = [_BRIEF.format(author=author.agent), await self._task(author)]
        parts += [await self._change(author), _FORM, verdict]
        prompt = Prompt(text="\n\n".join(filter(None, parts)))
        setup = Setup(
            project=author.project,
            cwd=author.cwd,
            agent=agent,
            mode="plan",
            title=f"Review: {author.title}",
            reviews=author.id,
            for_loop=bool(verdict),
        )
        await self._dispatcher.dispatch(
            CreateThread(thread_id=reviewer_id, setup=setup, prompt=prompt)
        )
        return reviewer_id

    async def send_findings(self, reviewer_id: str) -> str:
        reviewer = await self._dispatcher.thread(reviewer_id)
        if reviewer.turn or reviewer.outcome != "completed":
            raise PeonError(f"{reviewer.agent} has not finished its review.")
        if not (findings := await self.closing_reply(reviewer)):
            raise PeonError(f"{reviewer.agent} ended without a reply. Ask it for its findings.")
        if await self._store.thread(reviewer.reviews) is None:
            raise PeonError("The thread that was reviewed has been deleted.")
        await self._sender.send(reviewer.reviews, findings_prompt(reviewer.agent, findings))
        await self._dispatcher.dispatch(
            notice_for(reviewer_id, "These findings were sent to the author.")
        )
        return reviewer.reviews

    async def _can_review(self, agent: str, project: str) -> bool:
        return "plan" in (await self._pool.profile(agent, project)).capabilities.modes

    async def _task(self, author: Thread) -> str:
        """Quote the first prompt, which states the task, and later ones while there is room."""
        store, asked = self._store, ""
        for index in await store.prompts(author.id):
            if len(asked) < TASK_CHARACTERS:
                [entry] = await store.entries(author.id, index, index + 1)
                asked += f"{entry.message.text.strip()}\n\n"
        return f"What was asked:\n{outside_text(asked[:TASK_CHARACTERS].strip())}"

    async def _change(self, author: Thread) -> str:
        changes = self._changes
        if not (files := (await changes.diff(author.id)).files):
            raise PeonError("This thread has changed no files, so there is nothing to review.")
        patch = (await changes.patch(author.id)).decode(errors="replace")
        text = f"The change:\n{outside_text(patch[:PATCH_CHARACTERS], 'diff')}"
        if len(patch) > PATCH_CHARACTERS:
            paths = some_of((storable(file.change.path) for file in files), FILES_NAMED)
            text += outside_prose(f"\n\nThat is only the start of it. It changes {paths}.")
        return text

    async def closing_reply(self, thread: Thread) -> str:
        """Return what an agent said after its last tool call, without its earlier remarks."""
        store = self._store
        if not (turns := await store.turns(thread.id)):
            return ""
        first = turns[-1].first_index
        messages = [e.message for e in await store.entries(thread.id, first) if e.parent is None]
        while messages and not isinstance(messages[-1], AssistantText):
            messages.pop()
        closing = takewhile(lambda message: not isinstance(message, ToolCall), reversed(messages))
        replies = [
            message.text.strip() for message in closing if isinstance(message, AssistantText)
        ]
        return "\n\n".join(reversed(replies)).strip()
