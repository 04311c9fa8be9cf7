"""Shows the first of a thread's waiting requests, and turns keys and clicks into its answer.

A stray key does no harm. The card never takes the focus by itself, and text typed at it goes to
the composer. Its answer keys do nothing until typing has paused, and an answer counts as typing.
"""

from collections.abc import Callable, Sequence
from typing import assert_never

from textual import events
from textual.app import ComposeResult
from textual.content import Content
from textual.widget import Widget

from peon_tui.domain.basics import MODES, Mode
from peon_tui.domain.draft import Draft
from peon_tui.domain.requests import Answer, Approval, PlanReview, Questions, Request
from peon_tui.ui.composer.slash_commands import CommandEntered, Keys
from peon_tui.ui.composer.view import Composer
from peon_tui.ui.editor.view import Editor, typed_character
from peon_tui.ui.requests.answer_keys import AnswerKeys
from peon_tui.ui.requests.approval import ApprovalForm
from peon_tui.ui.requests.form import RequestForm
from peon_tui.ui.requests.plan import PlanForm
from peon_tui.ui.requests.questions import QuestionsForm
from peon_tui.ui.widgets.pager import Pager

_REPLYING = ("enter", "escape")

OnAnswer = Callable[[Answer], None]


class RequestCard(Widget, can_focus=True):
    ALLOW_SELECT = False
    FOCUS_ON_CLICK = False
    DEFAULT_CSS = """
    RequestCard {
        display: none;
        height: auto;
        padding: 0 1;
        border: round $warning;
        border-title-color: $text-warning;
        border-title-style: bold;
        border-subtitle-color: $foreground;
        &:focus { border: heavy $primary; border-title-color: $text-primary; }
        & > Editor { display: none; }
    }
    """

    def __init__(
        self, composer: Composer, pane: Widget, keys: Keys, on_answer: Callable[[str, Answer], None]
    ) -> None:
        super().__init__()
        self._composer, self._keys, self._on_answer = composer, keys, on_answer
        self._pager = Pager(pane, share=0.4)
        self._reply = Editor()
        self._options = AnswerKeys()
        self._requests: Sequence[Request] = ()
        self._folder = ""
        self._modes: Sequence[Mode] = MODES
        self._first_form: RequestForm | None = None
        self._request_id: str | None = None
        """None when the form is a question of peon's own."""
        self._deliver: OnAnswer | None = None
        """None once the form is answered."""
        self._typing = composer.typing

    @property
    def _form(self) -> RequestForm | None:
        return self._first_form.current if self._first_form else None

    def compose(self) -> ComposeResult:
        yield from (self._pager, self._reply, self._options)

    def follow(self, requests: Sequence[Request], folder: str) -> None:
        if requests == self._requests:
            return
        self._requests, self._folder = requests, folder
        if requests and requests[0].id == self._request_id:
            self._draw_frame()
        else:
            self.start_over()

    def offer_modes(self, modes: Sequence[Mode]) -> None:
        """Say which modes the agent has, so that a plan is accepted in no other."""
        self._modes, form = modes, self._first_form
        if isinstance(form, PlanForm) and form.options() != PlanForm(modes).options():
            self.start_over()

    def ask(self, form: RequestForm, on_answer: OnAnswer) -> None:
        """Show a question of peon's own, until it is answered or `start_over` is called."""
        self._present(form, None, on_answer)

    def start_over(self) -> None:
        if not self._requests:
            self._present(None, None, None)
            return
        request = self._requests[0]
        form = _form_for(request, self._folder, self._modes)
        self._present(form, request.id, lambda answer: self._on_answer(request.id, answer))

    def withdraw_question(self) -> None:
        if self._form and self._request_id is None:
            self.start_over()

    def enter(self) -> bool:
        if self._form:
            self.screen.set_focus(self, scroll_visible=False)
        return self._form is not None

    async def on_key(self, event: events.Key) -> None:
        if not (self._form and self.screen.focused is self):
            # It was sent before the focus left.
            await self._composer.on_key(event)
        elif self._press(self._form, event.key, typed_character(event)):
            event.stop()
        elif typed_character(event):
            # The word may have begun with `a`, and a later Enter must not confirm that.
            self._back()
            self._composer.enter()
            await self._composer.on_key(event)

    async def on_paste(self, event: events.Paste) -> None:
        event.stop()
        if self._form and self._form.reply_hint:
            self._reply.insert(Draft.pasted(event.text))
        else:
            self._composer.enter()
            await self._composer.on_paste(event)

    def on_click(self, event: events.Click) -> None:
        self.enter()
        if self._form and (key := event.style.meta.get("key") or self._pager.link_at(event)):
            if self._form.reply_hint and key not in _REPLYING:
                self._back()
            self._press(self._form, key)

    def on_focus(self) -> None:
        self._draw_frame()

    def on_blur(self) -> None:
        self._draw_frame()

    def on_pager_scrolled(self, event: Pager.Scrolled) -> None:
        event.stop()
        self._draw_subtitle()

    def _press(self, form: RequestForm, key: str, character: str = "") -> bool:
        if key == "escape":
            self._composer.just_escaped.begin()
            if not self._back():
                self._composer.enter()
        elif form.reply_hint:
            return self._press_in_reply(form, key, character)
        elif form.navigate(key):
            self._draw()
        elif not form.takes(key):
            # Enter would otherwise go on to send the draft.
            return self._pager.press(key) or key == "enter"
        elif self._typing.active:
            self._typing.begin()
        elif key in form.commands:
            self.post_message(CommandEntered(form.commands[key], ""))
        else:
            self._conclude(form.press(key))
        return True

    def _back(self) -> bool:
        went_back = bool(self._first_form and self._first_form.back())
        self._draw()
        return went_back

    def _press_in_reply(self, form: RequestForm, key: str, character: str) -> bool:
        self._typing.begin()
        reply = self._reply
        if key in self._keys.get("newline", ()):
            reply.insert(Draft("\n"))
        elif key != "enter":
            return reply.press(key, character) or self._pager.press(key)
        elif not reply.continue_line() and reply.buffer.draft.text.strip():
            self._conclude(form.reply(reply.take().expanded()))
        return True

    def _conclude(self, answer: Answer | None) -> None:
        if answer is None:
            self._draw()
        elif deliver := self._deliver:
            self._deliver = None
            self._typing.begin()
            deliver(answer)

    def _present(
        self, form: RequestForm | None, request_id: str | None, deliver: OnAnswer | None
    ) -> None:
        self._mask_reply(False)
        # Another window may answer first. What was typed for that request is not lost.
        self._composer.prepend(self._reply.take())
        self._first_form, self._request_id, self._deliver = form, request_id, deliver
        if self.screen.focused is self:
            self._typing.begin()  # the next key may be meant for the card that left
            if form is None:
                self._composer.enter()
        self.display = form is not None
        self._draw()

    def _draw(self) -> None:
        if form := self._form:
            if form.prefill is not None:
                typed = self._reply.take()
                if form.prefill:
                    self._composer.prepend(typed)  # what was typed for a denial is not lost
                    self._reply.insert(Draft(form.prefill))
                form.prefill = None
            self._pager.show(form.body(), form.in_view)
        else:
            self._pager.show(())
        self._draw_frame()

    def _draw_frame(self) -> None:
        if (form := self._form) is None:
            return
        focused, waiting = self.screen.focused is self, len(self._requests)
        self.border_title = Content(form.title + (f" · 1 of {waiting} waiting" * (waiting > 1)))
        self._reply.display = bool(form.reply_hint)
        self._mask_reply(form.reply_is_secret)
        self._reply.placeholder, self._reply.shows_cursor = form.reply_hint, focused
        self._reply.changed()
        replying = {"enter": form.reply_verb, "escape": "back"}
        self._options.show(replying if form.reply_hint else form.options(), focused)
        self._draw_subtitle()

    def _mask_reply(self, masked: bool) -> None:
        """Mask the field or not. A secret goes with the mask: the composer's draft is stored."""
        if self._reply.masked and not masked:
            self._reply.forget()
        self._reply.masked = masked

    def _draw_subtitle(self) -> None:
        if self.screen.focused is not self:
            way = "tab to answer"
        elif self._form and (self._form.reply_hint or "escape" in self._form.options()):
            way = ""  # Esc goes back a step, as the options say
        else:
            way = "esc to leave"
        self.border_subtitle = Content(" · ".join(filter(None, [self._pager.position, way])))


def _form_for(request: Request, folder: str, modes: Sequence[Mode]) -> RequestForm:
    match request:
        case Approval():
            return ApprovalForm(request, folder)
        case Questions():
            return QuestionsForm(request)
        case PlanReview():
            return PlanForm(modes)
        case _:
            assert_never(request)
