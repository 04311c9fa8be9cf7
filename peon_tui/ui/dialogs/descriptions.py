"""The dialog for a commit message or a pull request's description, which the agent can draft."""

from textual import events

from peon_tui.api.descriptions import DescriptionKind
from peon_tui.domain.basics import PeonError
from peon_tui.domain.draft import Draft
from peon_tui.domain.state import Thread
from peon_tui.ui.dialogs.context import DialogContext
from peon_tui.ui.dialogs.text_box import TextBoxDialog
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.widgets.bar import Bar, hint, styled

DRAFT_KEY = "ctrl+r"


class DescriptionDialog(TextBoxDialog):
    """A draft replaces the text as one edit, so undo brings the user's own back."""

    DEFAULT_CSS = "DescriptionDialog #drafting { margin-top: 1; padding: 0; }"

    def __init__(
        self,
        ctx: DialogContext,
        thread: Thread,
        kind: DescriptionKind,
        title: str,
        text: str,
        verb: str,
    ) -> None:
        super().__init__(ctx.keymap, title, text, enter=verb, escape="cancel")
        self._api, self._thread, self._kind = ctx.api, thread, kind
        self._line, self._drafting = Bar("drafting"), False

    def on_mount(self) -> None:
        self.frame.mount(self._line)
        if self._kind == "pull request":  # the title, and not the end of a long template
            self._field.buffer.move(len(self._field.buffer.draft.text.partition("\n")[0]))
        self._offer("asks {agent} for a draft")

    def on_key(self, event: events.Key) -> None:
        if event.key == DRAFT_KEY:
            event.stop().prevent_default()
            self._start_draft()
        elif event.key == "enter" and self._drafting:
            event.stop().prevent_default()

    def on_click(self, event: events.Click) -> None:
        if self._line.region.contains_point(event.screen_offset):
            self._start_draft()

    def _start_draft(self) -> None:
        if not self._drafting:
            self._drafting = True
            self._line.show(styled(f"{self._thread.agent} is writing a draft…", "$text-primary"))
            # Closing the dialog cancels it, which ends the agent.
            self.run_worker(self._draft())

    async def _draft(self) -> None:
        with report_errors(self.app):
            try:
                text = await self._api.descriptions.draft(self._thread.id, self._kind)
            finally:
                self._drafting = False
                self._offer("asks {agent} for another draft")
            buffer = self._field.buffer
            buffer.replace(range(len(buffer.draft.text)), Draft.typed(text))
            buffer.move(0)
            self._field.changed()

    def _offer(self, words: str) -> None:
        self._line.show(hint(DRAFT_KEY, words.format(agent=self._thread.agent), ""))


async def ask_description(
    ctx: DialogContext, thread: Thread, kind: DescriptionKind, title: str, verb: str
) -> str | None:
    """Ask for the text, and keep it so that neither Esc nor a hook loses it."""
    offered = await ctx.api.descriptions.offered(thread.id, kind)
    dialog = DescriptionDialog(ctx, thread, kind, title, offered, verb)
    text = await ctx.ask(dialog)
    if dialog.text != offered:
        await ctx.api.descriptions.keep(thread.id, kind, dialog.text)
    if text == "":
        raise PeonError("The message is empty, so nothing was committed.")
    return text
