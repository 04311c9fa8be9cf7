"""The dialog that shows a thread's request or last reply whole, and takes the user's answer."""

import asyncio
from collections.abc import Sequence
from functools import partial

from textual import events

from peon_tui.domain.basics import Mode
from peon_tui.domain.draft import Draft
from peon_tui.domain.events import Commit
from peon_tui.domain.requests import Answer, Approval, PlanReview
from peon_tui.domain.safe_text import printable
from peon_tui.domain.state import Thread
from peon_tui.ui.composer.slash_commands import CommandEntered
from peon_tui.ui.composer.view import Composer
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.dialog import Dialog
from peon_tui.ui.requests.card import RequestCard
from peon_tui.ui.text.frame_budget import FrameBudget, NotReady
from peon_tui.ui.text.markdown.document import Document
from peon_tui.ui.text.rows import Row
from peon_tui.ui.widgets.pager import Pager, PagerBlock, text_blocks
from peon_tui.ui.widgets.status_badge import title_of

_PAGE_KEYS = ("pageup", "pagedown")


class ReplyDialog(Dialog[Answer | Draft | CommandEntered]):
    """It closes with an answer, a prompt, or a command of the card. `unsent` has any text left."""

    DEFAULT_CSS = """
    ReplyDialog {
        #frame { margin-top: 1; width: 100; }
        Composer { box-sizing: content-box; border-top: solid $border-blurred; }
    }
    """

    def __init__(
        self, ctx: DialogContext, threads: Sequence[Thread], page: list[PagerBlock], draft: Draft
    ) -> None:
        """Show a page above a field. One thread's first request gets its card in between."""
        self._ctx, self._thread, self._page = ctx, threads[0], page
        self._requests = threads[0].requests[:1] if len(threads) == 1 else ()
        self._composer = Composer(self, readline=False)
        self._composer.buffer.insert(draft)
        self._card = RequestCard(
            self._composer, self, ctx.keymap.keys, lambda _, answer: self.answer(answer)
        )
        is_plan = any(isinstance(request, PlanReview) for request in self._requests)
        self._pager = Pager(self, 0.45 if is_plan else 0.15 if self._requests else 0.6)
        self._pager.display = bool(page)
        self._subject = title_of(threads[0]) if len(threads) == 1 else f"{len(threads)} threads"
        parts = [self._card] if self._requests else []
        super().__init__(self._subject, "", self._pager, *parts, self._composer)

    @property
    def unsent(self) -> Draft:
        return self._composer.buffer.draft

    def offer_modes(self, modes: Sequence[Mode]) -> None:
        self._card.offer_modes(modes)

    def on_mount(self) -> None:
        self._stop_hearing = self._ctx.cache.listen(self._hear)
        self._composer.placeholder = "Or queue a prompt" if self._requests else "Reply"
        self._composer.changed()
        self._pager.show(self._page)
        if self._requests:
            self._card.follow(self._requests, self._thread.cwd)
            self._composer.typing.begin()  # the key that opened this may have been held down

    def on_unmount(self) -> None:
        self._stop_hearing()

    def on_pager_scrolled(self) -> None:
        send = "" if self._requests else "enter send"
        more = f"{self._pager.position}: pgup, pgdn" if self._pager.position else ""
        self.set_title(self._subject, " · ".join(filter(None, [more, send, "esc close"])))

    def on_input_area_command_entered(self, command: CommandEntered) -> None:
        command.stop()
        self.answer(command)

    def on_key(self, event: events.Key) -> None:
        if event.key == "tab" and self._card.enter():
            event.stop()
        else:
            self._pager.press(event.key)

    async def action_cancel(self) -> None:  # type: ignore[override]
        """Go back a step in the card, if it has one to go back, or else close."""
        if self.focused is self._card:
            await self._card.on_key(events.Key("escape", None))
        if self.focused is not self._card:
            if self._requests:
                self._card.start_over()  # which hands back what was typed there
            self.answer(None)

    async def take_key(self, key: str) -> bool:
        keys, composer = self._ctx.keymap.keys, self._composer
        if key in keys["newline"]:
            composer.insert(Draft("\n"))
        elif key not in keys["send"]:
            return key in _PAGE_KEYS and self._pager.press(key)
        elif not composer.continue_line() and self.unsent.text.strip():
            self.answer(composer.take())
        return True

    async def take_paste(self, text: str) -> bool:
        return False

    def edited(self) -> None:
        pass

    def _hear(self, commit: Commit) -> None:
        """Take the card away if its request is answered elsewhere."""
        waiting = commit.thread.requests if commit.thread else ()
        if commit.thread_id == self._thread.id and any(r not in waiting for r in self._requests):
            self._requests = ()
            self._card.follow((), self._thread.cwd)
            self.notify("That request is no longer waiting.")


async def page_of(thread: Thread, reply: str) -> list[PagerBlock]:
    """Lay out a thread's last reply, and why it failed. An approval needs the room for itself."""
    if thread.requests and isinstance(thread.requests[0], Approval):
        return []
    document = Document()
    while True:
        try:
            document.read(reply, growing=False)
            break
        except NotReady:
            await asyncio.sleep(0)
    blocks: list[PagerBlock] = [partial(_rows, document, n) for n in range(len(document))]
    if thread.status.type == "error":
        blocks[:0] = text_blocks(printable(thread.status.message) + "\n" * bool(blocks), "error")
    return blocks


def _rows(document: Document, block: int, width: int, budget: FrameBudget) -> Sequence[Row]:
    return document.rows(block, width, budget) or [Row()]
