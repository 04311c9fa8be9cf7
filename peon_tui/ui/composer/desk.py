"""All that stands above the composer once the core exists, and what the composer's keys do."""

import asyncio
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual.app import ComposeResult
from textual.widget import Widget

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import AnswerRequest
from peon_tui.domain.events import Commit
from peon_tui.domain.requests import Answer
from peon_tui.domain.state import Thread
from peon_tui.processes.tasks import Tasks
from peon_tui.ui.composer import images
from peon_tui.ui.composer.agenda import Agenda
from peon_tui.ui.composer.commands import CommandEntered, Keys, PeonCommand
from peon_tui.ui.composer.completion import Completion
from peon_tui.ui.composer.composer import Composer
from peon_tui.ui.composer.courier import Courier
from peon_tui.ui.composer.destination import Destination
from peon_tui.ui.composer.draft import Chip, Draft
from peon_tui.ui.composer.history import keep_unsent
from peon_tui.ui.composer.menu import Menu, Suggestion
from peon_tui.ui.composer.recall import Recall
from peon_tui.ui.composer.shell import ShellPanel
from peon_tui.ui.requests.card import RequestCard
from peon_tui.ui.requests.trust import TrustForm

_COMMAND = re.compile(r"/(\S+)\s*(.*)", re.DOTALL)


class Desk(Widget):
    DEFAULT_CSS = """
    Desk { height: auto; }
    """

    def __init__(
        self,
        composer: Composer,
        pane: Widget,
        destination: Destination,
        keys: Keys,
        commands: Sequence[PeonCommand],
    ) -> None:
        super().__init__()
        self._composer, self._core = composer, destination.core
        self._command_names = {command.name for command in commands}
        self._send_key = next(iter(keys.get("send", ())), "/send")
        self._steer_key = next(iter(keys.get("steer", ())), "/steer")
        self._can_steer = False
        self._tasks = Tasks()
        self._courier = courier = Courier(composer, destination, self._ask_for_trust)
        self._agenda = Agenda(self._send_key, courier.unqueue, courier.resume_queue)
        self._shell = ShellPanel(pane, courier.add_output)
        self._card = RequestCard(composer, pane, keys, self._answer)
        self._menu = Menu(self._pick)
        self._completion = Completion(composer, self._menu, commands)
        self._recall = Recall(composer, self._menu, courier)
        # A prompt that was entered early may need the card.
        self._composed = asyncio.Event()
        courier.run(self._composed.wait)

    @property
    def _destination(self) -> Destination:
        return self._courier.destination

    def compose(self) -> ComposeResult:
        yield from (self._agenda, self._shell, self._card, self._menu)

    def on_mount(self) -> None:
        self._unsubscribe = [
            self._core.engine.subscribe(self._committed),
            self._core.agents.on_profile(lambda *_: self._tasks.spawn(self._read_profile())),
        ]
        self._composed.set()
        self._arrive()
        self.edited()

    async def on_unmount(self) -> None:
        for unsubscribe in self._unsubscribe:
            unsubscribe()
        self._completion.stop()
        await self._tasks.cancel()
        await self._shell.stop_all()
        await self.save()

    async def save(self) -> None:
        self._courier.save()
        await self._courier.finish()

    def turn_to(self, destination: Destination) -> None:
        if destination.thread_id != self._destination.thread_id:
            self._recall.cancel()
            self._completion.dismiss()
            self._card.follow((), "")
            self._card.withdraw_question()
            self._courier.turn_to(destination)
        elif not self._destination.thread:
            self._destination.setup = destination.setup
        if self._composed.is_set():
            self._arrive()

    def enter_card(self) -> bool:
        return not self._card.has_focus and self._card.enter()

    def edited(self) -> None:
        self._courier.save_soon()
        if self._recall.edited():
            return
        self._completion.update()
        draft, to = self._composer.buffer.draft, self._destination
        if draft and not draft.text.startswith("!", draft.start):
            self._core.agents.warm_up(to.thread_id, to.setup)

    async def take_key(self, key: str, action: str | None) -> bool:
        """True if a popup, the queue or the history has used it."""
        if key in ("tab", "up", "down") or action == "send":
            await self._completion.settle()
        if key == "escape":
            return self.dismiss() or self._shell.close()
        if (chosen := self._menu.chosen) and self._steer_menu(chosen, key, action):
            return True
        if self._recall.searching:
            return action is not None
        if action == "history_search":
            self._completion.dismiss()
            await self._recall.search()
        elif key in ("up", "down"):
            await self._step(key)
        else:
            return (
                key in ("pageup", "pagedown")
                and self._shell.display
                and self._shell.pager.press(key)
            )
        return True

    async def take_paste(self, text: str) -> bool:
        """True if it named images, which are now attached."""
        paths = images.named_images(text, self._destination.setup.cwd)
        draft = self._composer.buffer.draft
        if not paths or draft.text.startswith(("!", "/"), draft.start):
            return False
        try:
            await self._attach_image(paths)
        except PeonError as refusal:
            self._composer.tell(f"{refusal} The path was pasted as text.", "warning")
            return False
        return True

    def perform(self, action: str, argument: str) -> None:
        thread = self._destination.thread
        match action:
            case "history_search":
                self._tasks.spawn(self._recall.search())
            case "edit_draft":
                self._courier.run(self._edit_outside)
            case "paste_image" | "attach":
                self._courier.run(partial(self._attach_named, argument))
            case "edit_queue" | "resume_queue" if not (thread and thread.queue):
                self._composer.tell("No prompts are queued.")
            case "edit_queue" if thread:
                self._courier.unqueue(thread.queue)
            case "resume_queue":
                self._courier.resume_queue()

    def submit(self, draft: Draft, *, steer: bool) -> None:
        """Run a draft that has left the composer: as a command, or as a prompt."""
        self._completion.dismiss()
        self._recall.forget()
        outputs, words = draft[: draft.start], draft[draft.start :]
        command = _COMMAND.fullmatch(words.text)
        if words.text.startswith("!"):
            self._composer.prepend(outputs, "")
            self._run_shell(words)
        elif command and command[1] in self._command_names:
            self._composer.prepend(outputs, "")
            self.keep_in_history(words)
            self.post_message(
                CommandEntered(command[1], words[command.start(2) :].expanded().strip())
            )
        elif draft.text.strip():
            self._shell.close()
            self.send(draft, steer=steer)
        elif (thread := self._destination.thread) and thread.queue_paused:
            self._courier.resume_queue()

    def send(self, draft: Draft, *, steer: bool = False) -> None:
        self._courier.send(draft, steer=steer)

    def interrupt(self) -> None:
        self._courier.interrupt()

    def dismiss(self) -> bool:
        """Close the popup or stop the shell command, if there is one."""
        if self._recall.cancel():
            return True
        if self._menu.display:
            self._completion.dismiss()
            return True
        return self._shell.stop()

    def keep_in_history(self, draft: Draft) -> None:
        self._recall.forget()
        self._courier.run(partial(keep_unsent, self._destination, draft))
        self._courier.save()

    def _arrive(self) -> None:
        self._shell.turn_to(self._destination.thread_id)
        self._follow()
        self._tasks.spawn(self._catch_up(self._destination))

    async def _catch_up(self, destination: Destination) -> None:
        if thread := await self._core.engine.thread(destination.thread_id):
            destination.setup = thread
            self._follow()
        await self._read_profile()

    def _committed(self, commit: Commit) -> None:
        to = self._destination
        if commit.thread_id == to.thread_id:
            agent = to.setup.agent
            to.setup, to.deleted = commit.thread or to.setup, commit.thread is None
            self._follow()
            if to.setup.agent != agent:
                self._tasks.spawn(self._read_profile())

    def _follow(self) -> None:
        thread, folder = self._destination.thread, self._destination.setup.cwd
        self._agenda.follow(thread)
        self._card.follow(thread.requests if thread else (), folder)
        self._completion.look_in(folder)
        if (hint := self._hint(thread)) != self._composer.placeholder:
            self._composer.placeholder = hint
            self._composer.refresh()

    def _hint(self, thread: Thread | None) -> str:
        if thread and thread.turn:
            return "Queue a prompt" + f" · {self._steer_key} steers the turn" * self._can_steer
        return f"Ask {self._destination.setup.agent} · / commands · @ files · ! shell"

    async def _read_profile(self) -> None:
        to = self._destination
        try:
            agent, profile = to.setup.agent, await to.profile()
        except (PeonError, ConfigError):
            return  # an agent that is missing is reported when a prompt needs it
        if to is self._destination and agent == to.setup.agent:
            self._can_steer = profile.capabilities.steering
            self._completion.add_commands(agent, profile.commands)
            self._follow()

    def _steer_menu(self, chosen: Suggestion, key: str, action: str | None) -> bool:
        if key in ("up", "down") or (self._recall.searching and action == "history_search"):
            self._menu.step(-1 if key == "up" else 1)
            return True
        if key != "tab" and action != "send":
            return False
        if self._recall.searching or key == "tab":
            self._pick(chosen)
            return True
        if self._completion.word == chosen.draft.text.rstrip():
            return False
        self._pick(chosen)
        return not chosen.complete

    def _pick(self, suggestion: Suggestion) -> None:
        if self._recall.searching:
            self._recall.accept(suggestion)
        else:
            self._completion.accept(suggestion)
        self._composer.enter()
        self._courier.save_soon()

    async def _step(self, key: str) -> None:
        """Up or Down: within the draft, else into the queue, else through the history."""
        thread = self._destination.thread
        if not self._composer.press(key):
            if key == "up" and thread and thread.queue and not self._composer.buffer.draft:
                self._courier.unqueue(thread.queue[-1:])
            else:
                await self._recall.step(1 if key == "up" else -1)
        self._completion.dismiss()

    def _run_shell(self, line: Draft) -> None:
        command = line[1:].expanded().strip()
        if command and not self._shell.running:
            self.keep_in_history(line)
            self._shell.start(command, self._destination)
            return
        self._composer.insert(line)
        self._composer.tell(
            "A command is still running. Esc stops it." if command else "Type a command after the !"
        )

    async def _attach_named(self, name: str) -> None:
        to = self._destination
        await to.require_images()
        if name:
            folder = to.setup.cwd
            await self._attach_image(images.named_images(name, folder) or [images.path_of(name, folder)])
        else:
            path = await to.keep_image(await images.clipboard_image())
            self._composer.insert(Draft.of(Chip.image(path)) + Draft(" "))
        self._courier.save()

    async def _attach_image(self, paths: Sequence[Path]) -> None:
        chips = Draft()
        for path in paths:
            copy = await self._destination.keep_image(path)
            chips += Draft.of(Chip.image(copy, path.name)) + Draft(" ")
        self._composer.insert(chips)

    async def _edit_outside(self) -> None:
        from peon_tui.ui.composer.external import edit_text

        draft = self._composer.buffer.draft
        text = draft.expanded()
        if (edited := await edit_text(self.app, text)) != text:
            self._composer.replace(draft.rewritten(edited))
            self._courier.save()

    def _answer(self, request_id: str, answer: Answer) -> None:
        thread_id = self._destination.thread_id

        async def dispatch() -> None:
            command = AnswerRequest(thread_id=thread_id, request_id=request_id, answer=answer)
            try:
                await self._core.engine.dispatch(command)
            except PeonError:
                self._composer.prepend(Draft.recalled(answer.message), "\n")
                self._card.start_over()
                raise

        self._courier.run(dispatch)

    def _ask_for_trust(self, to: Destination) -> None:
        if to is not self._destination:
            return
        form = TrustForm(to.setup.project, self._core.projects.config(to.setup.project))

        def on_answer(answer: Answer) -> None:
            self._card.withdraw_question()
            if answer.allowed:
                self._courier.run(partial(self._core.projects.trust, form.project, form.config))
                self.send(self._composer.take())

        self._card.ask(form, on_answer)
        if self._composer.has_focus and not self._composer.buffer.draft:
            self._card.enter()
