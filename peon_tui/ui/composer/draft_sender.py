"""Loads, saves and sends the composer's drafts, and drops none.

Its jobs run one at a time, in the order of the keys that caused them, while typing goes on.
A draft that cannot be delivered goes back to its own thread, whichever is on screen by then.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial

from peon_tui.domain.basics import Untrusted
from peon_tui.domain.draft import Chip, Draft
from peon_tui.domain.messages import Prompt
from peon_tui.domain.rules.decision import Rejected
from peon_tui.tasks import Tasks
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.editor.view import Editor
from peon_tui.ui.error_reporting import report_errors

SAVE_SECONDS = 0.5


class DraftSender:
    def __init__(
        self,
        editor: Editor,
        target: DraftTarget,
        on_untrusted: Callable[[DraftTarget], Awaitable[None]],
    ) -> None:
        self.target = target
        self._editor = editor
        self._on_untrusted = on_untrusted
        self._tasks = Tasks()
        self._one_at_a_time = asyncio.Lock()
        self._timer: asyncio.TimerHandle | None = None
        self._stored: Draft | None = None
        """What the store holds for the target. None until that is in the editor."""
        self._returning: dict[DraftTarget, list[Draft]] = {}
        self.run(partial(self._load, target))

    def run(self, job: Callable[[], Awaitable[object]]) -> None:
        """Run a job after those before it, and show the user any error."""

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
            self.run(partial(left.save_draft, draft))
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
        self.run(partial(self.target.api.turns.resume_queue, self.target.thread_id))

    def unqueue(self, prompts: Sequence[Prompt]) -> None:
        """Take prompts off the queue, and put them in the draft."""
        self.run(partial(self._unqueue, self.target, prompts))

    def add_output(self, to: DraftTarget, chip: Chip) -> None:
        def with_output(draft: Draft) -> Draft:
            return draft[: draft.start] + Draft.of(chip) + Draft(" ") + draft[draft.start :]

        self.run(partial(self._amend, to, with_output))

    async def _load(self, target: DraftTarget) -> None:
        stored = await target.load_draft()
        if target is self.target:
            self._stored = stored
            self._editor.prepend(stored)

    async def _save(self) -> None:
        to, draft = self.target, self._editor.buffer.draft
        if self._stored not in (None, draft):
            await to.save_draft(draft)
            if to is self.target:
                self._stored = draft

    async def _deliver(self, to: DraftTarget, draft: Draft, steer: bool) -> None:
        try:
            await to.send(draft, steer=steer)
        except Exception as error:
            self._give_back(to, draft)
            if not isinstance(error, Untrusted):
                raise
            await self._on_untrusted(to)
            return
        if await to.adopt_drafts() and to is self.target:
            self._stored = Draft()
        if steer and to.thread and to.thread.queue:
            await self._explain_steering(to)

    async def _explain_steering(self, to: DraftTarget) -> None:
        if not (await to.profile()).capabilities.steering:
            self._editor.tell(
                f"{to.setup.agent} cannot be steered. The prompt goes first when this turn ends."
            )

    async def _interrupt(self, to: DraftTarget) -> None:
        if thread := to.thread:
            await to.api.turns.interrupt(thread.id)
            # The turn may have ended by itself meanwhile, and the queue's first prompt left it.
            with suppress(Rejected):
                await self._unqueue(to, thread.queue)

    async def _unqueue(self, to: DraftTarget, prompts: Sequence[Prompt]) -> None:
        for prompt in reversed(prompts):
            await to.api.turns.unqueue(to.thread_id, prompt.id)
            self._give_back(to, Draft.recalled(prompt.text, prompt.images), first=True)

    def _give_back(self, to: DraftTarget, draft: Draft, *, first: bool = False) -> None:
        """Return a draft to its thread, in a job of its own that no waiting save can overwrite."""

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
            await to.save_draft(change(await to.load_draft()))
