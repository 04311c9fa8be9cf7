"""The diff of a thread or of one of its turns, where the user can comment, revert and edit.

A comment is stored as soon as it is written, so nothing but sending or discarding removes it.
"""

from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from typing import Literal

from peon_tui.api.drafts import Comment
from peon_tui.domain.basics import PeonError
from peon_tui.domain.diff import Hunk
from peon_tui.domain.events import Commit
from peon_tui.domain.review import Review, ReviewScope, read_mark
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Thread
from peon_tui.ui.desktop.open_file import open_file
from peon_tui.ui.dialogs.confirmations import confirm
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item, Picker
from peon_tui.ui.dialogs.text_box import TextBoxDialog
from peon_tui.ui.dialogs.turn_items import turn_item
from peon_tui.ui.review import comments
from peon_tui.ui.review.file_list import FileMarks
from peon_tui.ui.review.screen import DiffScreen
from peon_tui.ui.review.undo_preview import redo_after_preview
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.text.parts import clipped
from peon_tui.ui.widgets.bar import MUTED, styled
from peon_tui.ui.widgets.status_badge import title_of

_USUAL = 0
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
        scope: ReviewScope,
        review: Review,
        read: Iterable[str],
        unsent: dict[str, Comment],
        send: Callable[[str], Awaitable[None]],
    ) -> None:
        thread = ctx.cache.stored(thread_id)
        super().__init__(ctx, "", review.diff)
        self._shown_id, self._was_busy, self._read = thread_id, thread.busy, set(read)
        self._take(scope, review)
        self._comments, self._send_prompt = unsent, send
        self.async_actions = {
            "comment": self._comment,
            "send_comments": self._offer_comments,
            "open_line": self._open_line,
            "revert_hunk": self._revert_hunk,
            "revert_file": self._revert,
            "take_back": self._take_back,
            "choose_turn": self._choose_turn,
            "mark_read": self._mark_read,
            **self.async_actions,
        }

    @property
    def _thread(self) -> Thread:
        return self.ctx.cache.stored(self._shown_id)

    def hints(self) -> dict[str, str]:
        hints = super().hints() | {"open_line": "edit", "revert_hunk": "revert"}
        hints |= {"choose_turn": "turns", "mark_read": "read", "comment": "comment"}
        if self._comments:
            hints["send_comments"] = f"send {pluralise(len(self._comments), 'comment')}"
        return hints

    def file_marks(self) -> FileMarks:
        commented = {comment.path for comment in self._comments.values()}
        return FileMarks(commented, self._read_paths, self.warnings)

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

    def _take(self, scope: ReviewScope, review: Review) -> None:
        """Take all of a review but its diff, which is laid out apart."""
        self._scope, self.subject = scope, _subject(self._thread, scope, review)
        self.warnings = review.warnings
        self.note.update(one_line(review.note))
        self.note.display = bool(review.note)
        changes = (file.change for file in review.diff.files if self._read)
        self._read_paths = {change.path for change in changes if read_mark(change) in self._read}

    async def _load(self, scope: ReviewScope) -> None:
        review = await self.ctx.api.changes.review(self._shown_id, scope)
        self._take(scope, review)
        await self.show(review.diff)

    async def _reload(self) -> None:
        await self._load(self._scope)

    async def _choose_turn(self) -> None:
        turns = await self.ctx.api.transcripts.turns(self._shown_id, changed_only=True)
        items: list[Item[int | Literal["turns"]]] = [Item(_USUAL, styled("The whole thread"))]
        if self._thread.worktree:
            items = [
                Item(_USUAL, styled("What would land")),
                Item("turns", styled("All the turns")),
            ]
        items += map(turn_item, turns)
        current = None if self._scope == "landing" else self._scope
        chosen = await self.ctx.ask(Picker("Show the changes of", items, current=current))
        if chosen is not None:
            await self._load(chosen or None)
            self.view.go_to(0)

    async def _mark_read(self) -> None:
        """Mark the file as read and go on to the next unread one, or take its mark away."""
        self.require_files()
        layout = self.view.diff_layout
        files, here = layout.diff.files, layout.blocks[self.view.cursor].file
        path, mark = files[here].change.path, read_mark(files[here].change)
        self._read ^= {mark}
        self._read_paths = self._read_paths ^ {path}
        others = (*range(here + 1, len(files)), *range(here))
        unread = (file for file in others if files[file].change.path not in self._read_paths)
        if mark in self._read and (file := next(unread, None)) is not None:
            self.view.go_to(layout.file_starts[file])
        self.view.moved()
        await self.ctx.api.changes.mark_read(self._shown_id, [mark], mark in self._read)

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
        if not (found := await self.ctx.api.files.existing(str(root), [f"./{path}"])):
            raise PeonError(f"There is no file at {display_path(path)} now.")
        await open_file(self.app, self.ctx.api, found[0], diff_layout.blocks[block].at or None)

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
            await self._load(None if isinstance(self._scope, int) else self._scope)
            self.app.notify(f"Reverted {'a hunk of ' * bool(hunk)}{name}. {way_back}")

    async def _take_back(self) -> None:
        await redo_after_preview(self.ctx, self._shown_id, self.notify)
        await self._reload()


def _subject(thread: Thread, scope: ReviewScope, review: Review) -> str:
    base = display_path(review.base)
    what = {
        "landing": f"To land on {base}",
        "landed": f"Landed on {base}",
        "racer": "All changes",
        "turns": "All the turns" if thread.worktree else "All changes",
        "turn": f"Turn {scope}",
    }[review.kind]
    running = thread.turn is not None and (review.kind != "turn" or scope == thread.turn.number)
    return f"{what}{' so far' * running} · {title_of(thread)}"
