"""The diff of a thread or of one of its turns, where the user can comment, revert and edit.

A comment is stored as soon as it is written, so nothing but sending or discarding removes it.
"""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import replace

from peon_tui.api.drafts import Comment
from peon_tui.domain.basics import PeonError
from peon_tui.domain.diff import Diff, Hunk
from peon_tui.domain.events import Commit
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Thread
from peon_tui.ui.desktop.open_file import open_file
from peon_tui.ui.dialogs.confirmations import confirm
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item, Picker
from peon_tui.ui.dialogs.text_box import TextBoxDialog
from peon_tui.ui.dialogs.turn_items import turn_item
from peon_tui.ui.review import comments
from peon_tui.ui.review.screen import DiffScreen
from peon_tui.ui.review.undo_preview import redo_after_preview
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.text.parts import clipped
from peon_tui.ui.widgets.bar import MUTED, styled
from peon_tui.ui.widgets.status_badge import title_of

_WHOLE_THREAD = 0
_ROWS_ABOVE_BOX = 9


class CommentBox(TextBoxDialog):
    """The dialog for a comment. It keeps to the bottom, and leaves the code in sight."""

    DEFAULT_CSS = """
    CommentBox { align: center bottom; background: transparent; }
    CommentBox #frame { width: 100%; margin: 0; }
    """


class ThreadReview(DiffScreen):
    def __init__(
        self,
        ctx: DialogContext,
        thread_id: str,
        turn: int | None,
        diff: Diff,
        unsent: dict[str, Comment],
        send: Callable[[str], Awaitable[None]],
    ) -> None:
        thread = ctx.cache.stored(thread_id)
        super().__init__(ctx, _subject(thread, turn), diff)
        self._shown_id, self._turn, self._was_busy = thread_id, turn, thread.busy
        self._comments, self._send_prompt = unsent, send
        self.async_actions = {
            "comment": self._comment,
            "send_comments": self._offer_comments,
            "open_line": self._open_line,
            "revert_hunk": self._revert_hunk,
            "revert_file": self._revert,
            "take_back": self._take_back,
            "choose_turn": self._choose_turn,
            **self.async_actions,
        }

    @property
    def _thread(self) -> Thread:
        return self.ctx.cache.stored(self._shown_id)

    def hints(self) -> dict[str, str]:
        hints = super().hints() | {"choose_turn": "turns", "open_line": "edit"}
        hints |= {"revert_hunk": "revert", "comment": "comment"}
        if self._comments:
            hints["send_comments"] = f"send {pluralise(len(self._comments), 'comment')}"
        return hints

    def commented_files(self) -> Collection[str]:
        return {comment.path for comment in self._comments.values()}

    async def close(self) -> None:
        if self._comments and self.is_active:
            count, key = (
                pluralise(len(self._comments), "unsent comment"),
                self.keymap.label("review"),
            )
            self.app.notify(f"Kept {count}. {key} opens the diff again.")
        await super().close()

    async def on_mount(self) -> None:
        self._unsubscribe = self.ctx.cache.listen(self._hear)
        self.view.show_comments(self._comments)

    def on_unmount(self) -> None:
        self._unsubscribe()

    def _hear(self, commit: Commit) -> None:
        """Reload the diff when a turn ends. It holds still until then."""
        if commit.thread and commit.thread_id == self._shown_id:
            was_busy, self._was_busy = self._was_busy, commit.thread.busy
            if was_busy and not commit.thread.busy:
                self.call_later(self.ctx.runner.start, self._reload)

    async def _reload(self) -> None:
        diff = await self.ctx.api.changes.diff(self._shown_id, self._turn)
        self.subject = _subject(self._thread, self._turn)
        await self.show(diff)

    async def _choose_turn(self) -> None:
        turns = await self.ctx.api.transcripts.turns(self._shown_id, changed_only=True)
        items = [Item(_WHOLE_THREAD, styled("The whole thread")), *map(turn_item, turns)]
        chosen = await self.ctx.ask(Picker("Show the changes of", items, current=self._turn))
        if chosen is not None:
            diff = await self.ctx.api.changes.diff(self._shown_id, chosen or None)
            self._turn, self.subject = chosen or None, _subject(self._thread, chosen)
            await self.show(diff)
            self.view.go_to(0)

    async def _comment(self) -> None:
        self.require_files()
        view = self.view
        comment = comments.comment_for(view.diff_layout, view.selection, self._comments)
        view.viewport.scroll(max(0, view.viewport.cursor_row + _ROWS_ABOVE_BOX - view.size.height))
        view.moved()
        await self._edit(comment)

    async def _edit(self, comment: Comment) -> None:
        title = f"Comment on {comments.place_of(comment)}"
        enter = "keep (empty deletes)" if comment.text else "keep"
        box = CommentBox(self.keymap, title, comment.text, enter=enter, escape="keeps too")
        try:
            await self.ctx.ask(box)
        finally:  # also when peon quits with the box open
            edited = self._comments | {comment.anchor: replace(comment, text=box.text)}
            self._comments = {anchor: each for anchor, each in edited.items() if each.text}
            await self.ctx.api.drafts.save_comments(self._shown_id, [*self._comments.values()])
        self.view.show_comments(self._comments)

    async def _offer_comments(self) -> None:
        """List all the comments, even those whose lines are not in this diff."""
        if not (written := comments.in_order(self._comments.values())):
            raise PeonError(f"No comments yet. {self.keymap.label('comment')} adds one to a line.")
        when = "when its turn ends" if self._thread.turn else "as the next prompt"
        answers: list[Item[Comment | str]] = [Item("send", styled("Send", "bold"))]
        answers += [
            Item(c, styled(clipped(c.text)), styled(comments.place_of(c), MUTED)) for c in written
        ]
        answers.append(Item("discard", styled("Discard them all", "$text-error")))
        about = f"{self._thread.agent} gets them {when}. Choose one to edit it."
        answer = await self.ctx.ask(
            ChoiceDialog(pluralise(len(written), "comment"), about, answers)
        )
        if isinstance(answer, Comment):
            if (block := self.view.diff_layout.locate(answer.path, answer.at)) is not None:
                self.view.go_to(block, self.view.size.height // 3)
            await self._edit(answer)
        elif answer == "send":
            await self._send(written)
        elif answer and await confirm(
            self.ctx, "Discard the comments?", "For good.", "Discard them"
        ):
            await self._forget_comments()

    async def _send(self, written: list[Comment]) -> None:
        root = await self.ctx.api.changes.root(self._shown_id)
        await self._send_prompt(comments.as_prompt(written, root, self._thread.cwd))
        await self._forget_comments()
        await self.close()

    async def _forget_comments(self) -> None:
        self._comments = {}
        await self.ctx.api.drafts.save_comments(self._shown_id, ())
        self.view.show_comments(self._comments)

    async def _open_line(self) -> None:
        self.require_files()
        diff_layout, block = self.view.diff_layout, self.view.cursor
        path = diff_layout.file_at(block).change.path
        root = await self.ctx.api.changes.root(self._shown_id)
        if not await self.ctx.api.files.existing(str(root), [file := str(root / path)]):
            raise PeonError(f"There is no file at {display_path(path)} now.")
        await open_file(self.app, file, diff_layout.blocks[block].at or None)

    async def _revert_hunk(self) -> None:
        self.require_files()
        await self._revert(self.view.diff_layout.hunk_at(self.view.cursor))

    async def _revert(self, hunk: Hunk | None = None) -> None:
        self.require_files()
        change = self.view.diff_layout.file_at(self.view.cursor).change
        name, way_back = (
            display_path(change.path),
            f"{self.keymap.label('take_back')} takes that back.",
        )
        if change.kind in ("added", "deleted") or change.changes_type:
            hunk = None
        if hunk:
            last = hunk.new_start + max(hunk.new_count - 1, 0)
            effect = f"Lines {hunk.new_start}-{last} of {name} go back to how they were."
        elif change.kind == "added":
            effect = f"{name} is new, so it will be deleted."
        else:
            effect = f"{display_path(change.old_path)} goes back to how it was."
        title = f"Revert this {'hunk' if hunk else 'file'}?"
        if await confirm(self.ctx, title, f"{effect} Afterwards, {way_back}", "Revert it"):
            await self.ctx.api.changes.revert(self._shown_id, change, hunk)
            # A turn's diff is history, and would go on showing the change.
            self._turn = None
            await self._reload()
            self.app.notify(f"Reverted {'a hunk of ' * bool(hunk)}{name}. {way_back}")

    async def _take_back(self) -> None:
        await redo_after_preview(self.ctx, self._shown_id, self.notify)
        await self._reload()


def _subject(thread: Thread, turn: int | None) -> str:
    running = thread.turn is not None and turn in (None, _WHOLE_THREAD, thread.turn.number)
    scope = f"Turn {turn}" if turn else "All changes"
    return f"{scope}{' so far' * running} · {title_of(thread)}"
