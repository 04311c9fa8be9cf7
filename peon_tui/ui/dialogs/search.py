"""Searches the text of one thread or of all, as the user types."""

import time

from textual import events

from peon_tui.api.transcripts import TranscriptsApi
from peon_tui.domain.basics import PeonError
from peon_tui.domain.search_terms import SearchHit, search_terms
from peon_tui.ui.dialogs.dialog import text_field
from peon_tui.ui.dialogs.picker import Item, ItemList, ListDialog
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, dotted, styled

MOST_HITS = 200
ROOMY_CELLS = 110
TITLE_WIDTH, LEAD_IN = 22, 16


class SearchDialog(ListDialog[SearchHit]):
    DEFAULT_CSS = "SearchDialog #frame { width: 120; }"

    def __init__(self, transcripts: TranscriptsApi, thread_id: str | None, text: str) -> None:
        self.field, self.options = text_field(text, 'Words, or "a phrase"'), ItemList()
        super().__init__("Search", "", self.field, self.options)
        self._transcripts, self._here = transcripts, thread_id
        self._everywhere = thread_id is None
        self._listed: tuple[str, bool] | None = None
        self._accepted = False

    @property
    def _wanted(self) -> tuple[str, bool]:
        return self.field.value, self._everywhere

    @property
    def main_term(self) -> str:
        """The longest word or phrase, which each result's excerpt is around."""
        return max(search_terms(self.field.value), key=len, default="")

    def search(self) -> None:
        scope, other = ("all threads", "this thread")[:: 1 if self._everywhere else -1]
        switch = f"tab {other} · " if self._here else ""
        self.set_title(f"Search {scope}", f"{switch}enter open · esc cancel")
        self.run_worker(self._list_hits, exclusive=True)  # type: ignore[arg-type]

    async def _list_hits(self) -> None:
        wanted = text, everywhere = self._wanted
        hits, empty = (
            [],
            "Finds words, in any order, in prompts, replies, commands and their output.",
        )
        try:
            if text.strip():
                hits = await self._transcripts.search(
                    text, None if everywhere else self._here, MOST_HITS, words=True
                )
                empty = "Not found." if everywhere else "Not in this thread. Tab searches them all."
        except PeonError as error:
            empty = str(error)
        self.options.offer(list(map(self._item, hits)), words=search_terms(text), empty=empty)
        self._listed = wanted
        if self._accepted:
            self.accept()

    def _item(self, hit: SearchHit) -> Item[SearchHit]:
        # Little goes before the match, so that it shows however narrow the screen.
        start = hit.snippet.lower().find(self.main_term.lower()) - LEAD_IN
        word = max(start, hit.snippet.find(" ", start, start + LEAD_IN) + 1)
        snippet = f"…{hit.snippet[word:]}" if start > 1 else hit.snippet
        title = styled(hit.title, MUTED).truncate(TITLE_WIDTH, ellipsis=True)
        when = styled(formatting.past(hit.at, time.time()), MUTED)
        place = styled(f"{formatting.folder_name(hit.project)} · {hit.agent}", MUTED)
        roomy = self.app.size.width >= ROOMY_CELLS
        about = [title if roomy else None, place] if self._everywhere else []
        return Item(hit, styled(snippet), dotted([*about, when]))

    def accept(self) -> None:
        """Open the chosen hit, or do so when the results come if they are still awaited."""
        self._accepted = self._listed != self._wanted
        if not self._accepted:
            super().accept()

    def on_mount(self) -> None:
        self.search()

    def on_input_changed(self) -> None:
        self.search()

    def on_key(self, event: events.Key) -> None:
        if event.key in ("tab", "ctrl+f") and self._here:
            self._everywhere = not self._everywhere
            self.search()
