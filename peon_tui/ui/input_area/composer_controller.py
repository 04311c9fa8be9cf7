"""Connects the composer to its thread's queue, requests and draft, and handles its keys."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult
from textual.widget import Widget

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.draft import Draft
from peon_tui.domain.events import Commit
from peon_tui.domain.requests import Answer
from peon_tui.domain.state import Thread
from peon_tui.tasks import Tasks
from peon_tui.ui.composer import attaching
from peon_tui.ui.composer.draft_sender import DraftSender
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.composer.slash_commands import CommandEntered, Keys, PeonCommand
from peon_tui.ui.composer.suggestions import Suggestions
from peon_tui.ui.composer.view import Composer
from peon_tui.ui.desktop.external_editor import edit_text
from peon_tui.ui.desktop.shell import needs_terminal
from peon_tui.ui.input_area.queue_panel import QueuePanel
from peon_tui.ui.input_area.shell_panel import ShellPanel
from peon_tui.ui.requests.card import RequestCard
from peon_tui.ui.requests.trust import TrustForm
from peon_tui.ui.widgets.cached_widget import CachedWidget

_COMMAND = re.compile(r"/(\S+)\s*(.*)", re.DOTALL)


class ComposerController(CachedWidget):
    DEFAULT_CSS = """
    ComposerController { height: auto; padding: 0 1; }
    """

    def __init__(
        self,
        composer: Composer,
        pane: Widget,
        target: DraftTarget,
        keys: Keys,
        commands: Sequence[PeonCommand],
    ) -> None:
        super().__init__()
        self._composer, self._api = composer, target.api
        self._command_names = {command.name for command in commands}
        self._bare_commands = {each.name for each in commands if not each.takes_argument}
        self._send_key = next(iter(keys.get("send", ())), "/send")
        self._steer_key = next(iter(keys.get("steer", ())), "/steer")
        if any(command.name == "steer" and not command.key for command in commands):
            # A command lists only the keys that this terminal delivers.
            self._steer_key = "/steer"
        self._profiled_agent, self._can_steer = "", False
        self._misspelt_word = ""
        """The word that was held back as a misspelt command, until the draft is edited."""
        self._tasks = Tasks()
        self._sender = sender = DraftSender(composer, target, self._ask_for_trust)
        self._queue_panel = QueuePanel(self._send_key, sender.unqueue, sender.resume_queue)
        self._shell = ShellPanel(pane, target, sender.add_output)
        self._card = RequestCard(composer, pane, keys, self._answer)
        self._suggestions = Suggestions(composer, sender, commands)
        # A prompt that was entered early may need the card.
        self._assembled = asyncio.Event()
        sender.run(self._assembled.wait)

    @property
    def _target(self) -> DraftTarget:
        return self._sender.target

    def compose(self) -> ComposeResult:
        yield from (self._queue_panel, self._shell, self._card, self._suggestions.menu)

    def on_mount(self) -> None:
        self._unsubscribe = [
            self._target.cache.listen(self._committed),
            self._api.agents.on_profile(lambda *_: self._tasks.spawn(self._read_profile())),
        ]
        self._assembled.set()
        self._arrive()
        self.edited()

    async def on_unmount(self) -> None:
        for unsubscribe in self._unsubscribe:
            unsubscribe()
        self._suggestions.completion.stop()
        await self._tasks.cancel()
        await self._shell.leave()
        await self.save()

    async def save(self) -> None:
        self._sender.save()
        await self._sender.finish()

    def switch_to(self, target: DraftTarget) -> None:
        if target.thread_id != self._target.thread_id:
            self._suggestions.close()
            self._card.follow((), "")
            self._card.withdraw_question()
            self._sender.switch_to(target)

        if self._assembled.is_set():
            self._arrive()

    def enter_card(self) -> bool:
        return not self._card.has_focus and self._card.enter()

    def edited(self) -> None:
        self._misspelt_word = ""
        self._sender.save_soon()
        self._suggestions.edited()
        draft, to = self._composer.buffer.draft, self._target
        if draft.text[draft.start :] == "/":
            self._tasks.spawn(self._read_templates())  # one may have been written meanwhile
        if draft and not draft.text.startswith("!", draft.start):
            self._api.agents.warm_up(to.thread_id, to.setup)

    async def take_key(self, key: str, action: str | None) -> bool:
        """Offer a key to the menu, queue, history and shell. Says whether one used it."""
        thread = self._target.thread
        if key == "escape":
            for_agent = thread is not None and thread.stoppable
            return self.dismiss() or self._shell.stop() or (not for_agent and self._shell.close())
        if key == "up" and thread and thread.queue and self._suggestions.idle:
            self._sender.unqueue(thread.queue[-1:])
            return True
        if key in ("pageup", "pagedown") and self._shell.display:
            return self._shell.pager.press(key)
        return await self._suggestions.take_key(key, action)

    async def take_paste(self, text: str) -> bool:
        return await attaching.attach_dropped(self._composer, self._target, text)

    def perform(self, action: str, argument: str) -> None:
        thread = self._target.thread
        match action:
            case "history_search":
                self._tasks.spawn(self._suggestions.history.search())
            case "start_server":
                self._shell.start(None, self._target)
            case "edit_draft":
                self._sender.save()
                self._sender.run(self._edit_outside)
            case "paste_image" | "attach":
                to = self._target
                self._sender.run(partial(attaching.attach, self._composer, to, argument))
                self._sender.save()
            case "edit_queue" | "resume_queue" if not (thread and thread.queue):
                self._composer.tell("No prompts are queued.")
            case "edit_queue" if thread:
                self._sender.unqueue(thread.queue)
            case "resume_queue":
                self._sender.resume_queue()

    def submit(self, draft: Draft, *, steer: bool) -> None:
        """Run a draft that has left the composer: as a command, or as a prompt."""
        self._suggestions.close()
        self._card.withdraw_question()
        outputs, words = draft[: draft.start], draft[draft.start :]
        command = _COMMAND.fullmatch(words.text)
        if words.text.startswith("!"):
            self._composer.prepend(outputs)
            self._run_shell(words)
        elif command and command[1] in self._bare_commands and (command[2] or "").strip():
            self._composer.prepend(draft)
            self._composer.tell(f"/{command[1]} takes nothing after it.", "warning")
        elif command and command[1] in self._command_names:
            self._composer.prepend(outputs)
            self.keep_in_history(words)
            self.post_message(
                CommandEntered(command[1], words[command.start(2) :].expanded().strip())
            )
        elif command and (doubt := self._misspelling_warning(f"/{command[1]}")):
            self._composer.prepend(draft)
            self._composer.tell(doubt, "warning")
        elif draft.text.strip():
            self._shell.close()
            self.send(draft.trimmed(), steer=steer)
        elif (thread := self._target.thread) and thread.queue_paused:
            self._sender.resume_queue()

    def send(self, draft: Draft, *, steer: bool = False) -> None:
        self._sender.send(draft, steer=steer)

    def interrupt(self) -> None:
        self._sender.interrupt()

    def dismiss(self) -> bool:
        """Close the popup, if there is one."""
        return self._suggestions.close()

    def stop_command(self) -> bool:
        """Stop the shell command that the user is waiting for, if there is one."""
        return self._shell.stop()

    def show_output(self, run_id: str) -> bool:
        return self._shell.show(run_id)

    def keep_in_history(self, draft: Draft) -> None:
        self._suggestions.close()
        self._sender.run(partial(self._target.keep_unsent, draft))
        self._sender.save()

    def _arrive(self) -> None:
        self._shell.switch_to(self._target)
        self._follow()
        self._tasks.spawn(self._catch_up(self._target))

    async def _catch_up(self, target: DraftTarget) -> None:
        await self._read_templates()
        await self._read_profile()
        await self._api.imports.refresh(target.thread_id)

    def _committed(self, commit: Commit) -> None:
        if commit.thread_id == self._target.thread_id:
            self._follow()
            if self._target.setup.agent != self._profiled_agent:
                self._tasks.spawn(self._read_profile())

    def _follow(self) -> None:
        thread, folder = self._target.thread, self._target.setup.cwd
        self._queue_panel.follow(thread)
        if self._shell.display:
            self._shell.draw_state()
        self._card.follow(thread.requests if thread else (), folder)
        self._suggestions.completion.look_in(folder)
        if (hint := self._hint(thread)) != self._composer.placeholder:
            self._composer.placeholder = hint
            self._composer.refresh()

    def _hint(self, thread: Thread | None) -> str:
        if thread and thread.turn:
            return "Queue a prompt" + f" · {self._steer_key} steers the turn" * self._can_steer
        return f"Ask {self._target.setup.agent} · / commands · @ files · ! shell"

    async def _read_templates(self) -> None:
        to = self._target
        templates = await self._api.templates.commands(to.setup.project)
        if to is self._target:
            self._suggestions.completion.add_templates(templates)

    async def _read_profile(self) -> None:
        to = self._target
        agent = self._profiled_agent = to.setup.agent
        try:
            profile = await to.profile()
        except (PeonError, ConfigError):
            return  # an agent that is missing is reported when a prompt needs it
        if to is self._target and agent == to.setup.agent:
            self._can_steer = profile.capabilities.steering
            self._card.offer_modes(profile.capabilities.modes)
            self._suggestions.completion.add_commands(agent, profile.commands)
            self._follow()

    def _misspelling_warning(self, word: str) -> str | None:
        """Word a warning for a slip such as /udno, which would cost a turn."""
        if word == self._misspelt_word or not (
            meant := self._suggestions.completion.meant_by(word)
        ):
            return None
        self._misspelt_word = word
        return f"There is no {word}. Did you mean {meant}? Send it again to make it a prompt."

    def _run_shell(self, line: Draft) -> None:
        typed = line[1:].expanded().strip()
        if not (command := typed.removeprefix("!").strip()):
            self._composer.insert(line)
            self._composer.tell("Type a command after the !")
            return
        self.keep_in_history(line)
        if typed.startswith("!") or needs_terminal(command):
            self.post_message(CommandEntered("shell", command))
        else:
            self._shell.start(command, self._target)

    async def _edit_outside(self) -> None:
        draft = self._composer.buffer.draft
        text = draft.expanded()
        if (edited := await edit_text(self.app, text)) != text:
            self._composer.replace(draft.rewritten(edited))
            self._sender.save()

    def _answer(self, request_id: str, answer: Answer) -> None:
        thread_id = self._target.thread_id

        async def dispatch() -> None:
            try:
                await self._api.turns.answer(thread_id, request_id, answer)
            except PeonError:
                self._composer.prepend(Draft.recalled(answer.message))
                self._card.start_over()
                raise

        self._sender.run(dispatch)

    async def _ask_for_trust(self, to: DraftTarget) -> None:
        form = TrustForm(to.setup.project, await self._api.projects.config(to.setup.project))
        if to is not self._target:
            return

        def on_answer(answer: Answer) -> None:
            self._card.withdraw_question()
            if answer.allowed:
                self._sender.run(partial(self._api.projects.trust, form.project, form.config))
                self.submit(self._composer.take(), steer=False)

        self._card.ask(form, on_answer)
        if self._composer.has_focus and not self._composer.buffer.draft:
            self._card.enter()
