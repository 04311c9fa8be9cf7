"""What a new thread shows in place of a transcript. The first also says what has happened."""

import time

from textual.content import Content

from peon_tui.domain.board import ThreadSummary
from peon_tui.domain.safe_text import pluralise
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.pane.news import news_lines, newsworthy
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, NOTHING, ClickableWidget, styled

LOGO = """\
█▀▀▄ ▄▀▀▄ ▄▀▀▄ █▀▀▄
█  █ █▀▀▀ █  █ █  █
█▀▀   ▀▀▀  ▀▀  ▀  ▀
▀""".splitlines()
LONGEST_PATH = 40
WIDEST_NEWS = 84
ANY_AGENT = "the agent"
TIPS = {
    "choose_agent": "choose the agent",
    "cycle_mode": "ask, plan or edit freely",
    "worktree": "work in a git worktree of its own",
    "switch_thread": "open an earlier thread",
    "palette": "all commands",
}


class Welcome(ClickableWidget):
    DEFAULT_CSS = "Welcome { height: 1fr; padding: 0 1; text-wrap: nowrap; }"

    def __init__(self, keymap: Keymap, agent: str, folder: str, *, tells_news: bool) -> None:
        """Make the page. `agent` is empty while it is not known."""
        super().__init__()
        self._keymap, self._agent, self._folder = keymap, agent, folder
        self._importable, self.tells_news = 0, tells_news
        self._news: list[ThreadSummary] = []

    def show_news(self, threads: list[ThreadSummary]) -> None:
        if (news := newsworthy(threads, time.time())) != self._news:
            self._news = news
            self.refresh()

    def stop_news(self) -> None:
        """Go back to the logo for good, now that the user is no longer just arriving."""
        self.tells_news, self._news = False, []

    def show(self, agent: str, folder: str, importable: int) -> None:
        if (agent, folder, importable) != (self._agent, self._folder, self._importable):
            self._agent, self._folder, self._importable = agent, folder, importable
            self.refresh()

    def render(self) -> Content:
        width, height = self.size
        agent = styled(self._agent, "bold", "choose_agent") or styled(ANY_AGENT)
        path = formatting.short_path(self._folder)
        room = min(LONGEST_PATH, width - len(f"Tell {ANY_AGENT} what to do in "))
        place = path if len(path) <= room else formatting.folder_name(self._folder)
        folder = styled(place, "bold", "open_project")
        invitation = [
            Content.assemble("Tell ", agent, " what to do in ", folder),
            styled("Type below and press Enter. @ mentions a file.", MUTED),
        ]
        if self._news:
            return self._with_news(invitation)
        keys = {name: self._keymap.label(name) for name in TIPS}
        column = max(map(len, keys.values())) + 2
        tips = [
            styled(keys[name], "$text-primary", name).pad_right(column - len(keys[name]))
            + styled(words, MUTED, name)
            for name, words in TIPS.items()
        ]
        logo = [Content.styled(line, "$primary") for line in LOGO]
        lines = [*logo, *invitation, NOTHING, *tips]
        if len(lines) > height:
            lines = invitation
        # Centred as it was before the agent was known, so that its name moves nothing else.
        widths = [line.cell_length for line in lines if line is not invitation[0]]
        unnamed = invitation[0].cell_length - agent.cell_length + len(ANY_AGENT)
        centred = (width - max(unnamed, *widths)) // 2
        margin = max(0, min(centred, width - invitation[0].cell_length))
        above = [NOTHING] * ((height - len(lines)) // 2)
        placed = [line.pad_left(margin).truncate(width, ellipsis=True) for line in lines]
        return Content("\n").join([*above, *placed, *self._offer(margin, width)])

    def _with_news(self, invitation: list[Content]) -> Content:
        width, height = self.size
        column = min(width, WIDEST_NEWS)
        room = height - len(invitation) - 2
        news = news_lines(self._news, self._keymap, column, room, time.time())
        lines = [*news, NOTHING, *invitation] if news else invitation
        margin = (width - column) // 2
        placed = [line.pad_left(margin).truncate(width, ellipsis=True) for line in lines]
        return Content("\n").join([*[NOTHING] * ((height - len(lines)) // 2), *placed])

    def _offer(self, margin: int, width: int) -> list[Content]:
        """Word the offer to import. It comes late, so it goes below the rest."""
        if not self._importable:
            return []
        key = styled(self._keymap.label("import_history"), "$text-primary", "import_history")
        words = f"brings in your {pluralise(self._importable, 'earlier conversation')}"
        offer = key + " " + styled(words, action="import_history")
        return [NOTHING, offer.pad_left(margin).truncate(width, ellipsis=True)]
