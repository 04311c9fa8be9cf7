"""The preview of an undo, a redo or a rewind. Nothing changes until it has been accepted."""

from collections.abc import Awaitable, Callable, Collection, Sequence
from typing import Literal, NamedTuple

from textual import events

from peon_tui.domain.previews import UndoPreview
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.dialogs.preview import PreviewDialog, Section, file_listing, listing, paragraph
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.review.screen import DiffScreen
from peon_tui.ui.text import formatting
from peon_tui.ui.text.change_labels import display_path
from peon_tui.ui.widgets.bar import MUTED, styled


class Toggle(NamedTuple):
    paths: frozenset[str]


UndoScope = Literal["files", "conversation", "both"]
UndoAnswer = UndoScope | Literal["diff", "cancel"] | Toggle
CANCEL: Item[UndoAnswer] = Item("cancel", styled("Cancel"))


class UndoDialog(PreviewDialog[UndoAnswer]):
    """Previews a reversal. Ticking a file makes a new `preview`, which is the one to apply."""

    def __init__(
        self,
        ctx: DialogContext,
        title: str,
        thread_id: str,
        preview: UndoPreview,
        outcomes: Sequence[Item[UndoAnswer]],
        preview_with: Callable[[Collection[str]], Awaitable[UndoPreview | None]] | None = None,
        opening: Sequence[Section] = (),
    ) -> None:
        self._ctx, self.preview, self._of_thread = ctx, preview, thread_id
        self._outcomes, self._preview_with, self._opening = outcomes, preview_with, opening
        super().__init__(
            title, *self._proposal(), growth=len(preview.left) + 2 * bool(preview.left)
        )

    def accept(self) -> None:
        match self.options.chosen:
            case Item(Toggle() as toggle):
                # In this dialog's own queue, so that the next Enter finds the new preview.
                self.call_next(self._toggle, toggle)
            case Item(answer) if self._obstacle(answer):
                pass
            case Item("diff"):
                self._ctx.runner.start(self._show_diff)
            case _:
                super().accept()

    def on_key(self, event: events.Key) -> None:
        chosen = self.options.chosen
        if event.key == "space" and chosen and isinstance(chosen.value, Toggle):
            self.accept()

    async def _toggle(self, toggle: Toggle) -> None:
        assert self._preview_with, "only an undo or a rewind has files to tick"
        chosen = set(self.preview.others) - set(self.preview.left)
        chosen = chosen - toggle.paths if toggle.paths <= chosen else chosen | toggle.paths
        with report_errors(self):
            self.preview = await self._preview_with(chosen) or self.preview
        self.propose(*self._proposal(), at=toggle)

    async def _show_diff(self) -> None:
        diff = await self._ctx.api.changes.diff_of(self._of_thread, self.preview)
        await self._ctx.ask(DiffScreen(self._ctx, "What would change", diff))

    def _proposal(self) -> tuple[list[Section], list[Item[UndoAnswer]]]:
        """Make the sections and answers. No row moves when a file is ticked."""
        offered: list[Item[UndoAnswer]] = [*self._outcomes, Item("diff", styled("See the diff"))]
        answers = [
            Item(item.value, styled(item.label.plain, MUTED), styled(obstacle, MUTED))
            if (obstacle := self._obstacle(item.value))
            else item
            for item in offered
        ]
        return [*self._opening, *_sections(self.preview)], [*answers, *_ticks(self.preview)]

    def _obstacle(self, answer: UndoAnswer) -> str:
        preview = self.preview
        if answer in ("files", "both") and preview.conflicts:
            return "not while files conflict"
        if answer in ("files", "both") and not any(preview.reverses.values()):
            return "tick a file first" if preview.left else "nothing is left to reverse"
        return "no file would change" if answer == "diff" and not preview.changes else ""


def confirm_items(verb: str) -> list[Item[UndoAnswer]]:
    """List the answers to an undo or a redo. Either can be reversed, so it comes first."""
    return [Item("files", styled(verb, "bold")), CANCEL]


def turns_of(preview: UndoPreview) -> str:
    first, last = min(preview.turns), max(preview.turns)
    return f"turn {first}" if first == last else f"turns {first} to {last}"


async def redo_after_preview(
    ctx: DialogContext, thread_id: str, notify: Callable[[str], None]
) -> None:
    preview = await ctx.api.changes.preview_redo(thread_id)
    title = f"Redo {turns_of(preview)}?" if preview.turns else "Bring back what was reverted?"
    if await ctx.ask(UndoDialog(ctx, title, thread_id, preview, confirm_items("Redo"))) == "files":
        await ctx.api.changes.apply(thread_id, preview)
        notify(f"Restored {pluralise(len(preview.changes), 'file')}.")


def _sections(preview: UndoPreview) -> list[Section]:
    conflicts = (
        f"{display_path(path)}: {one_line(why)}" for path, why in preview.conflicts.items()
    )
    uncovered = (f"{display_path(path)}: {why}" for path, why in preview.uncovered.items())
    folder = formatting.folder_name(str(preview.plan.folder))
    idle = not (preview.changes or preview.conflicts or preview.left)
    meanwhile = (
        f"{pluralise(len(preview.others), 'file')} changed meanwhile in ways that the agent's "
        "edits do not explain. Tick below those that should go back too."
    )
    return [
        listing("No file can change while these conflict with later edits:", conflicts, "error"),
        file_listing(f"Files in {folder}:", preview.changes),
        paragraph("The files are as they should be already.") if idle else (),
        listing("Not covered:", uncovered, "warning"),
        listing("Commits, which stay:", map(one_line, preview.commits), "warning"),
        paragraph(meanwhile, "warning") if preview.others else (),
    ]


def _ticks(preview: UndoPreview) -> list[Item[UndoAnswer]]:
    left = set(preview.left)

    def tick(label: str, paths: Collection[str], about: str = "") -> Item[UndoAnswer]:
        box = "[x]" if left.isdisjoint(paths) else "[ ]"
        return Item(Toggle(frozenset(paths)), styled(f"{box} {label}"), styled(about, MUTED))

    each = [tick(display_path(path), [path], doubt) for path, doubt in preview.others.items()]
    return [tick(f"All {len(each):,} files", preview.others), *each] if each[1:] else each
