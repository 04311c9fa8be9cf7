"""Brings history into the composer: step by step with Up and Down, or by searching it."""

from functools import partial

from peon_tui.domain.draft import Draft
from peon_tui.ui.composer.draft_sender import DraftSender
from peon_tui.ui.composer.menu import Suggestion, SuggestionMenu
from peon_tui.ui.composer.prompt_history import PromptHistory
from peon_tui.ui.editor.view import Editor
from peon_tui.ui.error_reporting import report_errors


class HistoryBrowser:
    def __init__(self, editor: Editor, menu: SuggestionMenu, sender: DraftSender) -> None:
        self._editor, self._menu, self._sender = editor, menu, sender
        self._history: PromptHistory | None = None
        self._shown: Draft | None = None
        """The entry that was put in the editor. Once it is edited, it is the draft in hand."""
        self.searching = False
        """The editor holds the words to search for."""

    async def step(self, back: int) -> None:
        if self._editor.buffer.draft != self._shown:
            self._forget()
        if self._history is None and back > 0:
            with report_errors(self._editor):
                self._history = await self._read()
        if self._history and (entry := self._history.step(back)) is not None:
            self._shown = entry
            self._editor.replace(entry)
            if back > 0:
                # On the first row, so that the next Up goes on through the history.
                self._editor.go_to_first_row()

    async def search(self) -> None:
        with report_errors(self._editor):
            self._history, self.searching = await self._read(), True
            self._editor.replace(Draft())
            self.offer_matches()

    def offer_matches(self) -> None:
        matches = self._history.search(self._editor.buffer.draft.text) if self._history else ()
        found = [Suggestion(text, draft) for text, draft in matches]
        state = "type to search · enter use" if found else "nothing found"
        self._menu.offer(found, f"History · {state} · esc close")

    def accept(self, suggestion: Suggestion) -> None:
        self._forget()
        self._editor.replace(suggestion.draft)

    def cancel(self) -> None:
        """End a walk or a search. A search puts back the draft that it set aside."""
        if self.searching and self._history:
            self._editor.replace(self._history.start)
        self._forget()

    def _forget(self) -> None:
        if self.searching:
            self._menu.offer(())
        self._history, self.searching = None, False

    async def _read(self) -> PromptHistory:
        sender, draft = self._sender, self._editor.buffer.draft
        if draft and draft != self._shown:
            sender.run(partial(sender.target.keep_unsent, draft))
        await sender.finish()  # a prompt that was sent a moment ago belongs in it
        return PromptHistory(draft, await sender.target.api.drafts.history(sender.target.scope))
