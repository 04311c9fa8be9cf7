"""Offers, keeps and drafts commit messages and pull requests' descriptions."""

import asyncio
from pathlib import Path

from peon_tui.api.descriptions import DescriptionKind, DescriptionsApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import IngestProviderEvent
from peon_tui.domain.description_prompts import TASK_CHARACTERS, draft_prompt, drafted_text
from peon_tui.domain.messages import AssistantText
from peon_tui.domain.provider_events import UsageReported
from peon_tui.domain.safe_text import one_line, storable
from peon_tui.domain.state import Thread
from peon_tui.domain.turns import Usage
from peon_tui.git.landing import descriptions, merging
from peon_tui.git.landing.committing import has_work
from peon_tui.git.landing.own_work import own_work
from peon_tui.git.repository import Checkout
from peon_tui.orchestration.checkouts import Checkouts, worktree_of
from peon_tui.orchestration.side_questions import SideQuestions
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.worktrees import WorktreeService
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

_DESCRIPTION = Note("pull request description", str)
MOST_COMMITS = 30


class DescriptionService(DescriptionsApi):
    def __init__(
        self,
        dispatcher: Dispatcher,
        store: Store,
        worktrees: WorktreeService,
        checkouts: Checkouts,
        questions: SideQuestions,
    ) -> None:
        self._dispatcher, self._store = dispatcher, store
        self._worktrees, self._checkouts, self._questions = worktrees, checkouts, questions

    async def offered(self, thread_id: str, kind: DescriptionKind) -> str:
        if kind == "commit":
            return await self._worktrees.message(thread_id)
        if kept := await _DESCRIPTION.read(self._store, thread_id):
            return kept
        thread = await self._dispatcher.thread(thread_id)
        async with self._worktrees.holding(thread_id, "push") as held:
            checkout, title = held.checkout, one_line(thread.title) or "Untitled"
            own = f"{await _fork_point(held.checkout, thread)}..HEAD"
            messages = await descriptions.recent_messages(checkout, own, MOST_COMMITS)
            if await has_work(checkout):
                messages.insert(0, await self._worktrees.message(thread_id))
            template = await descriptions.pull_request_template(checkout)
        # Prompts and replies stay out of it: `peon pr --yes` publishes this text unread.
        body = "\n".join(f"- {text.partition(chr(10))[0]}" for text in reversed(messages))
        if len(messages) == 1:
            title, _, body = messages[0].partition("\n")
        return storable("\n\n".join(filter(None, [title, body.strip(), template])))

    async def keep(self, thread_id: str, kind: DescriptionKind, text: str) -> None:
        if kind == "commit":
            await self._worktrees.keep_message(thread_id, text)
        elif await self._store.thread(thread_id):
            await _DESCRIPTION.write(self._store, thread_id, storable(text) or None)

    async def draft(self, thread_id: str, kind: DescriptionKind) -> str:
        thread = await self._dispatcher.thread(thread_id)
        if thread.worktree or kind == "pull request":
            async with self._worktrees.holding(thread_id, f"draft the {kind}") as held:
                checkout = held.checkout
                styled_like = await _fork_point(checkout, thread)
                since = "HEAD" if kind == "commit" else styled_like
                patch = await descriptions.patch_since(checkout, since)
        else:
            checkout, styled_like = await Checkout.containing(Path(thread.cwd)), "HEAD"
            # Not the thread's whole diff, of which earlier commits may hold a part.
            history = await self._checkouts.history(thread)
            work = await own_work(
                objects := history.objects, checkout, await history.steps(), "all"
            )
            own = await objects.patch(*await objects.trees(work.onto_head))
            patch = own.decode(errors="replace")
        if not patch:
            raise PeonError("There are no changes to describe.")
        if kind == "commit":
            template = await descriptions.commit_template(checkout)
        else:
            template = await descriptions.pull_request_template(checkout)
        has_history = await checkout.commit_of(styled_like)
        examples = await descriptions.recent_messages(checkout, styled_like) if has_history else []
        prompt = draft_prompt(kind, *await self._conversation(thread), examples, template, patch)
        if not (text := drafted_text(await self._ask(thread, prompt))):
            raise PeonError(f"{thread.agent} replied without a draft. Try again, or write it.")
        return storable(text)

    async def _ask(self, thread: Thread, prompt: str) -> str:
        """Ask the agent, and count what it spends even if it fails or is stopped."""
        spent: list[Usage] = []
        try:
            return await self._questions.ask(thread, prompt, spent.append)
        finally:
            if spent:
                report = UsageReported(usage=sum(spent, Usage()), aside=True)
                record = IngestProviderEvent(thread_id=thread.id, turn=None, event=report)
                await asyncio.shield(self._dispatcher.dispatch(record))

    async def _conversation(self, thread: Thread) -> tuple[str, str]:
        """Return the first prompts, which state the task, and the agent's last reply."""
        store, asked = self._store, ""
        for index in await store.prompts(thread.id):
            if len(asked) < TASK_CHARACTERS:
                [entry] = await store.entries(thread.id, index, index + 1)
                asked += f"{entry.message.text.strip()}\n\n"
        latest = await store.entries(thread.id, max(0, thread.size - 50))
        replies = [e.message for e in latest if isinstance(e.message, AssistantText)]
        return asked.strip(), replies[-1].text if replies else ""


async def _fork_point(checkout: Checkout, thread: Thread) -> str:
    """Find the last commit that the worktree shares with its base, here or on a remote."""
    worktree = worktree_of(thread)
    base, tip = await merging.base_of(await Checkout.containing(Path(thread.project)), worktree)
    remotes = (await checkout.git.text("remote")).split()
    tips = [await checkout.commit_of(f"refs/remotes/{remote}/{base}") for remote in remotes]
    return await checkout.git.lookup("merge-base", "HEAD", tip, *filter(None, tips)) or tip
