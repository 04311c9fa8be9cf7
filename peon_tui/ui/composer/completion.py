"""Completes the word at the cursor: `/` commands and `@` files."""

import asyncio
import difflib
import re
from collections.abc import Sequence
from contextlib import aclosing

from peon_tui.api.files import FilesApi
from peon_tui.domain.agents import SlashCommand
from peon_tui.domain.draft import Draft
from peon_tui.tasks import Tasks
from peon_tui.ui.composer.mentions import UNFINISHED_MENTION, PathIndex, mention, mentioned_names
from peon_tui.ui.composer.menu import Suggestion, SuggestionMenu
from peon_tui.ui.composer.slash_commands import PeonCommand
from peon_tui.ui.editor.view import Editor
from peon_tui.ui.text.fuzzy import SUBSTRING, Matcher

_UNFINISHED_COMMAND = re.compile(r"/[\w:.-]*\Z")
_LEAST_LIKENESS = 0.75
"""Enough to take /udno for /undo, but not /tmp for /top."""
_LONGEST_MENTION = 300
_FIRST_PATHS = 5_000
"""So many fill the menu at once, while all of a large repository is indexed."""


class Completion:
    def __init__(
        self, editor: Editor, menu: SuggestionMenu, commands: Sequence[PeonCommand], files: FilesApi
    ) -> None:
        self._editor, self._menu, self._files = editor, menu, files
        # Those that have no key are the likelier to be wanted.
        self._own_commands = [
            _command(own.name, own.needs_argument, own.description, own.key)
            for own in sorted(commands, key=lambda own: (bool(own.key), own.name))
        ]
        self._commands = self._own_commands
        self._templates: list[Suggestion] = []
        self._agent_commands: list[Suggestion] = []
        self._folder = ""
        self._index: PathIndex | None = None
        self._listing, self._searching = Tasks(), Tasks()
        self._span = range(0)
        """The word being completed."""
        self._dismissed: int | None = None
        """Where the word begins for which the user closed the menu."""

    @property
    def word(self) -> str:
        return self._editor.buffer.draft.text[self._span.start : self._span.stop]

    async def is_whole(self, chosen: Suggestion) -> bool:
        """Say whether the word needs no completing. It may name a file that git ignores."""
        if self.word == chosen.draft.text.rstrip():
            return True
        return bool(await self._files.existing(self._folder, mentioned_names(self.word)))

    def meant_by(self, word: str) -> str | None:
        """Find the command that the word is a misspelling of."""
        labels = [each.label for each in self._commands]
        if word in labels or not _UNFINISHED_COMMAND.match(word):
            return None
        names = [label[1:] for label in labels]
        close = difflib.get_close_matches(word[1:].lower(), names, 1, _LEAST_LIKENESS)
        return f"/{close[0]}" if close else None

    def look_in(self, folder: str) -> None:
        if folder != self._folder:
            self.stop()
            self._folder, self._index = folder, None

    def add_commands(self, agent: str, commands: Sequence[SlashCommand]) -> None:
        """Offer this agent's commands in place of the last one's."""
        self._agent_commands = [
            _command(each.name, bool(each.hint), agent, each.description, each.hint)
            for each in commands
        ]
        self._gather_commands()

    def add_templates(self, templates: Sequence[SlashCommand]) -> None:
        """Offer this project's templates in place of the last one's."""
        self._templates = [
            _command(each.name, bool(each.hint), "template", each.description) for each in templates
        ]
        self._gather_commands()

    def _gather_commands(self) -> None:
        """In a clash, peon's own command wins, and then a template."""
        by_label: dict[str, Suggestion] = {}
        for each in (*self._own_commands, *self._templates, *self._agent_commands):
            by_label.setdefault(each.label, each)
        if (commands := list(by_label.values())) == self._commands:
            return
        self._commands = commands
        if self.word.startswith("/"):
            self.update()

    def update(self) -> None:
        before, self._span = self._span, self._word_at_cursor()
        self._searching.abandon()
        if not self._span or self._span.start != self._dismissed:
            self._dismissed = None
        if not self._span or self._dismissed is not None:
            self._close()
        elif self.word.startswith("/"):
            matches = self._matching_commands(self.word)
            self._menu.offer(matches, "enter run · tab complete · esc close" if matches else "")
        else:
            if not before or before.start != self._span.start:
                self._listing.abandon()
                self._listing.spawn(self._list_files())
            self._searching.spawn(self._search_files())

    async def settle(self) -> None:
        """Wait until the menu fits the word, so that a quick key takes the right suggestion."""
        await self._searching.finish()

    def accept(self, suggestion: Suggestion) -> None:
        if span := self._word_at_cursor():
            self._editor.buffer.replace(span, suggestion.draft)
            self._editor.changed()
        self.update()

    def dismiss(self) -> None:
        """Close the menu for the rest of this word."""
        span = self._word_at_cursor()
        self._dismissed = span.start if span else None
        self._close()

    def stop(self) -> None:
        self._listing.abandon()
        self._searching.abandon()
        self._span = range(0)

    def _close(self) -> None:
        self._searching.abandon()
        self._span = range(0)
        self._menu.offer(())

    def _word_at_cursor(self) -> range:
        draft, cursor = self._editor.buffer.draft, self._editor.buffer.cursor
        match = _UNFINISHED_COMMAND.match(draft.text, draft.start) if cursor == len(draft) else None
        if not (match or draft.text.startswith("!", draft.start)):
            match = UNFINISHED_MENTION.search(draft.text, max(cursor - _LONGEST_MENTION, 0), cursor)
        return range(*match.span()) if match else range(0)

    def _matching_commands(self, word: str) -> list[Suggestion]:
        matcher = Matcher(word[1:])
        ranks = {each.label: matcher.rank(each.label[1:].lower()) for each in self._commands}
        matches = [each for each in self._commands if ranks[each.label] <= SUBSTRING]
        return sorted(matches, key=lambda each: (each.label != word.lower(), ranks[each.label]))

    async def _list_files(self) -> None:
        """List the files again, as agents add some. The last list serves meanwhile."""
        have_list, files = self._index is not None, []
        async with aclosing(self._files.listing(self._folder)) as listings:
            async for files in listings:
                if self._index is None and len(files) > _FIRST_PATHS:
                    await self._use(files[:_FIRST_PATHS])
                if not have_list:
                    await self._use(files)
        if have_list:
            await self._use(files)

    async def _use(self, files: list[str]) -> None:
        self._index = await asyncio.to_thread(PathIndex, files)
        if self.word.startswith("@"):
            self.update()

    async def _search_files(self) -> None:
        if self._index is None:
            self._menu.offer((), "Listing files…")
            return
        found = [_file(path) for path in await self._index.search(self.word[1:])]
        self._menu.offer(found, "tab complete · esc close" if found else "")


def _command(name: str, needs_argument: bool, *details: str) -> Suggestion:
    detail = " · ".join(filter(None, details))
    return Suggestion(f"/{name}", Draft.typed(f"/{name} "), detail, complete=not needs_argument)


def _file(path: str) -> Suggestion:
    """Make a path's suggestion. A folder is left open, so the menu goes on to its files."""
    return Suggestion(path, Draft.typed(mention(path) + ("" if path.endswith("/") else " ")))
