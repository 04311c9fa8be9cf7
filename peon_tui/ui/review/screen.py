"""A screen that shows any diff, and changes nothing. Its keys come from the action table."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping

from textual import events
from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.content import Content
from textual.screen import Screen
from textual.widgets import Static

from peon_tui.domain.basics import PeonError
from peon_tui.domain.diff import Diff
from peon_tui.domain.safe_text import pluralise, storable
from peon_tui.ui.actions.table import ACTIONS
from peon_tui.ui.desktop import clipboard
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.picker import Item, Picker
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.review.comments import lines_in
from peon_tui.ui.review.file_list import FileList, FileMarks
from peon_tui.ui.review.layout import DiffLayout, first_part_of
from peon_tui.ui.review.view import DiffView
from peon_tui.ui.text.change_labels import change_name, display_path
from peon_tui.ui.widgets.bar import GAP, MUTED, NOTHING, ActionRequested, Bar, hint, styled

FILES_FROM_COLUMNS = 110
SIDE_BY_SIDE_FROM_COLUMNS = 180


class DiffScreen(Screen[None], inherit_bindings=False):
    DEFAULT_CSS = """
    DiffScreen {
        overflow: hidden;
        Bar { background: $surface; }
        Horizontal { height: 1fr; }
        #note { padding: 0 1; color: $text-warning; background: $surface; }
        #empty { height: 1fr; content-align: center middle; color: $text-muted; }
    }
    """

    def __init__(self, ctx: DialogContext, title: str, diff: Diff) -> None:
        super().__init__()
        self.ctx, self.keymap, self.subject, self._diff = ctx, ctx.keymap, title, diff
        self.view, self._files = DiffView(), FileList()
        self._header, self._footer = Bar("header"), Bar("footer", GAP)
        self._empty, self._totals = Static("No files differ.", id="empty"), NOTHING
        self.warnings: Mapping[str, str] = {}
        self.note = Static(id="note", markup=False)
        self.note.display = False
        self.async_actions: dict[str, Callable[[], Awaitable[None]]] = {
            "choose_file": self._choose_file,
            "side_by_side": self._change_layout,
            "copy_lines": self._copy_lines,
            "close_diff": self.close,
            "help": self._offer_actions,
        }
        """The actions that do more than move. They may open dialogs."""

    def compose(self) -> ComposeResult:
        yield from (self._header, self.note)
        yield from (Horizontal(self._files, self.view, self._empty), self._footer)

    async def show(self, diff: Diff, side_by_side: bool | None = None) -> None:
        if side_by_side is None:
            side_by_side = self.view.diff_layout.side_by_side
        diff_layout = await asyncio.to_thread(
            DiffLayout, diff, side_by_side=side_by_side, warnings=self.warnings
        )
        self._show_layout(diff_layout, diff)

    async def perform(self, action: str) -> None:
        await self._finish_opening()
        if action in self.view.moves:
            self.view.move(action)
        elif action in self.async_actions:
            self.ctx.runner.start(self.async_actions[action])

    def hints(self) -> dict[str, str]:
        """Label the footer's actions, in the order that they give way on a narrow screen."""
        layout = "unified" if self.view.diff_layout.side_by_side else "side by side"
        return {"next_hunk": "next hunk", "side_by_side": layout, "choose_file": "files"}

    def file_marks(self) -> FileMarks:
        return FileMarks()

    def require_files(self) -> None:
        if not self.view.diff_layout.blocks:
            raise PeonError("This diff has no files.")

    async def close(self) -> None:
        if self.is_active:
            self.dismiss()

    async def on_mount(self) -> None:
        chosen = None
        with report_errors(self):
            chosen = await self.ctx.api.drafts.side_by_side()
        wide = self.app.size.width >= SIDE_BY_SIDE_FROM_COLUMNS
        opening = DiffLayout(
            first_part_of(self._diff),
            side_by_side=wide if chosen is None else chosen,
            warnings=self.warnings,
        )
        self._show_layout(opening, self._diff)
        self.call_after_refresh(self._finish_opening)

    def on_resize(self) -> None:
        self._fit_files()

    async def on_key(self, event: events.Key) -> None:
        event.stop()
        if event.key in ("escape", "ctrl+c"):
            await self._back_out(copy=event.key == "ctrl+c")
            return
        for action in (*self.async_actions, *self.view.moves):
            if event.key in self.keymap.keys[action]:
                await self.perform(action)
                return

    async def on_action_requested(self, message: ActionRequested) -> None:
        await self.perform(message.action_id)

    async def on_file_list_chosen(self, message: FileList.Chosen) -> None:
        await self._finish_opening()
        self.view.go_to(self.view.diff_layout.file_starts[message.file])

    def on_diff_view_moved(self) -> None:
        diff_layout, place, marks = self.view.diff_layout, NOTHING, self.file_marks()
        if files := self._diff.files:
            file = diff_layout.blocks[self.view.cursor].file
            self._files.show(files, file, marks)
            name = display_path(files[file].change.path).rpartition("/")[2]
            tick = " ✓" * (files[file].change.path in marks.read)
            place = styled(f"{file + 1}/{len(files)} {name}{tick}", MUTED, "choose_file")
        read = styled(f"{len(marks.read)} read", MUTED, "mark_read") if marks.read else None
        self._header.show(styled(self.subject, "bold", "choose_turn"), [place, read, self._totals])
        hints = self.hints() | {"help": "keys"}
        keys = [hint(self.keymap.label(action), words, action) for action, words in hints.items()]
        self._footer.show(hint("esc", "close", "close_diff"), keys)

    def _show_layout(self, diff_layout: DiffLayout, diff: Diff) -> None:
        """Show a layout, which may hold only the first part of the diff."""
        self._diff = diff
        self.view.show(diff_layout)
        files = styled(pluralise(len(diff.files), "file"), MUTED)
        self._totals = files + _counts(diff.added, diff.removed)
        self.view.display, self._empty.display = bool(diff.files), not diff.files
        self._fit_files()
        self.on_diff_view_moved()

    async def _finish_opening(self) -> None:
        """Lay out the whole diff, in the screen's queue so that no key acts on a part."""
        if self.view.diff_layout.diff is not self._diff:
            await self.show(self._diff)

    def _fit_files(self) -> None:
        several = len(self._diff.files) > 1
        self._files.display = several and self.app.size.width >= FILES_FROM_COLUMNS

    async def _back_out(self, *, copy: bool) -> None:
        if len(self.view.viewport.selection) == 1:
            await self.perform("close_diff")
        elif copy:
            await self.perform("copy_lines")
        else:
            self.view.viewport.anchor = None
            self.view.moved()

    async def _choose_file(self) -> None:
        self.require_files()
        diff_layout, current = (
            self.view.diff_layout,
            self.view.diff_layout.file_at(self.view.cursor).change.path,
        )

        def items() -> list[Item[str]]:
            changes, read = (file.change for file in diff_layout.diff.files), self.file_marks().read
            return [
                Item(
                    c.path,
                    styled(change_name(c) + " ✓" * (c.path in read)),
                    _counts(c.added, c.removed),
                )
                for c in changes
            ]

        picker = Picker("Go to a file", await asyncio.to_thread(items), current=current)
        path = await self.ctx.ask(picker)
        if path and (block := self.view.diff_layout.locate(path, 0)) is not None:
            self.view.go_to(block)

    async def _change_layout(self) -> None:
        diff_layout = self.view.diff_layout
        await self.show(diff_layout.diff, not diff_layout.side_by_side)
        await self.ctx.api.drafts.set_side_by_side(not diff_layout.side_by_side)

    async def _copy_lines(self) -> None:
        """Copy the selected new text, or else the removed text, or else the file's path."""
        self.require_files()
        lines = lines_in(self.view.diff_layout, self.view.selection)
        kept = [line for line in lines if line.kind != "removed"] or lines
        path = self.view.diff_layout.file_at(self.view.cursor).change.path
        text = "\n".join(line.text for line in kept) if lines else storable(path)
        self.view.viewport.anchor = None
        self.view.moved()
        await clipboard.copy(self.app, text)

    async def _offer_actions(self) -> None:
        items = [
            Item(action, styled(ACTIONS[action].title), styled(self.keymap.spelt(action), MUTED))
            for action in (*self.async_actions, *self.view.moves)
            if action != "help"
        ]
        if action := await self.ctx.ask(Picker("Keys of the diff", items, verb="run")):
            await self.perform(action)


def _counts(added: int, removed: int) -> Content:
    counts = {"$text-success": f" +{added:,}" * bool(added)}
    counts["$text-error"] = f" −{removed:,}" * bool(removed)
    return Content.assemble(*((text, style) for style, text in counts.items()))
