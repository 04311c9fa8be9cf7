"""Carries drafts between the composer, the store and the engine, and drops none.

Its errands run one at a time, in the order of the keys that caused them, while typing goes on.
A draft that cannot be delivered goes back to its own thread, whichever is on screen by then.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from peon_tui.domain.commands import InterruptTurn, ResumeQueue, UnqueuePrompt
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules.decision import Rejected
from peon_tui.processes.tasks import Tasks
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.composer.saved_drafts import leave_scope, load_draft, store_draft
from peon_tui.ui.editor.draft import Chip, Draft
from peon_tui.ui.editor.view import Editor
from peon_tui.ui.error_reporting import report_errors

SAVE_SECONDS = 0.5


class DraftSender:
    def __init__(
        self,
        editor: Editor,
        target: DraftTarget,
        on_untrusted: Callable[[DraftTarget], None],
    ) -> None:
        self.target = target
        self._editor = editor
        self._on_untrusted = on_untrusted
        self._tasks = Tasks()
        self._one_at_a_time = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._stored: Draft | None = None
        """What the store holds for the destination. None until that is in the editor."""
        self._returning: dict[DraftTarget, list[Draft]] = {}
        self.run(partial(self._load, target))

    def run(self, job: Callable[[], Awaitable[object]]) -> None:
        """A refusal is shown to the user."""

        async def in_turn() -> None:
            async with self._one_at_a_time:
                with report_errors(self._editor):
                    await job()

        self._tasks.spawn(in_turn())

    async def finish(self) -> None:
        await self._tasks.finish()

    def switch_to(self, target: DraftTarget) -> None:
        left, draft = self.target, self._editor.take()
        if self._stored is None:
            self._give_back(left, draft)
        elif draft != self._stored:
            self.run(partial(store_draft, left, draft))
        self.target, self._stored = target, None
        self.run(partial(self._load, target))

    def save_soon(self) -> None:
        if self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(SAVE_SECONDS, self.save)

    def save(self) -> None:
        if self._timer:
            self._timer.cancel()
            self._timer = None
        self.run(self._save)

    def send(self, draft: Draft, *, steer: bool = False) -> None:
        self.run(partial(self._deliver, self.target, draft, steer))
        self.save()

    def interrupt(self) -> None:
        self.run(partial(self._interrupt, self.target))

    def resume_queue(self) -> None:
        to = self.target
        self.run(partial(to.core.engine.dispatch, ResumeQueue(thread_id=to.thread_id)))

    def unqueue(self, prompts: Sequence[Prompt]) -> None:
        """Bring them back to be edited."""
        self.run(partial(self._unqueue, self.target, prompts))

    def add_output(self, to: DraftTarget, chip: Chip) -> None:
        def with_output(draft: Draft) -> Draft:
            return draft[: draft.start] + Draft.of(chip) + Draft(" ") + draft[draft.start :]

        self.run(partial(self._amend, to, with_output))

    async def _load(self, target: DraftTarget) -> None:
        stored = await load_draft(target)
        if target is self.target:
            self._stored = stored
            self._editor.prepend(stored)

    async def _save(self) -> None:
        to, draft = self.target, self._editor.buffer.draft
        if self._stored not in (None, draft):
            await store_draft(to, draft)
            if to is self.target:
                self._stored = draft

    async def _deliver(self, to: DraftTarget, draft: Draft, steer: bool) -> None:
        scope = to.scope
        try:
            if not await to.core.projects.is_trusted(to.setup.project):
                self._on_untrusted(to)
                self._give_back(to, draft)
                return
            await to.send(draft, steer=steer)
        except Exception:
            self._give_back(to, draft)
            raise
        if to.scope != scope:
            await leave_scope(to, scope)
            if to is self.target:
                self._stored = Draft()
        if steer and to.thread and to.thread.queue:
            await self._explain_steering(to)

    async def _explain_steering(self, to: DraftTarget) -> None:
        if not (await to.profile()).capabilities.steering:
            self._editor.tell(
                f"{to.setup.agent} cannot be steered. The prompt goes first when this turn ends."
            )

    async def _interrupt(self, to: DraftTarget) -> None:
        if thread := await to.core.engine.thread(to.thread_id):
            await to.core.engine.dispatch(InterruptTurn(thread_id=thread.id))
            # The turn may have ended by itself meanwhile, and the queue's first prompt left it.
            with suppress(Rejected):
                await self._unqueue(to, thread.queue)

    async def _unqueue(self, to: DraftTarget, prompts: Sequence[Prompt]) -> None:
        for prompt in reversed(prompts):
            await to.core.engine.dispatch(
                UnqueuePrompt(thread_id=to.thread_id, prompt_id=prompt.id)
            )
            self._give_back(to, Draft.recalled(prompt.text, prompt.images), first=True)

    def _give_back(self, to: DraftTarget, draft: Draft, *, first: bool = False) -> None:
        """As an errand of its own, so that no save which already waits can overwrite it."""

        async def put_back() -> None:
            if drafts := self._returning.pop(to, None):
                await self._amend(to, lambda rest: Draft.stacked([*drafts, rest]))

        returning = self._returning.setdefault(to, [])
        returning.insert(0 if first else len(returning), draft)
        self.run(put_back)

    async def _amend(self, to: DraftTarget, change: Callable[[Draft], Draft]) -> None:
        if to.scope == self.target.scope:
            self._editor.amend(change(self._editor.buffer.draft))
            await self._save()
        else:
            await store_draft(to, change(await load_draft(to)))
