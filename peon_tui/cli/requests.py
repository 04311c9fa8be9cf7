"""Requests on the command line: shown whole, and answered on the terminal."""

import asyncio
import contextlib
import os
import sys
import termios
from typing import assert_never

from peon_tui.api import Api
from peon_tui.cli.common import print_err
from peon_tui.domain.requests import (
    UNATTENDED,
    Answer,
    Approval,
    PlanReview,
    Question,
    Questions,
    Request,
)
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.safe_text import reveal_hidden
from peon_tui.ui.terminal.tty_watch import watch_tty


def has_terminal() -> bool:
    """Say whether there is a user to ask."""
    return os.isatty(0) and os.isatty(2)


def describe(request: Request) -> str:
    """Word a request whole, with its hidden characters spelt out."""
    match request:
        case Approval(call=call, reason=reason):
            patches = (f"--- {diff.path}\n{diff.patch.rstrip()}" for diff in call.diffs)
            lines = [f"{call.name}: {call.text or ' '.join(call.paths)}", *patches, reason]
            return reveal_hidden("\n".join(filter(None, lines)))
        case Questions(questions=questions):
            return "\n".join(map(_question, questions))
        case PlanReview():
            return "The agent's plan"
        case _:
            assert_never(request)


async def answer_on_terminal(api: Api, thread_id: str, request: Request) -> None:
    """Have the user answer it or, without a terminal, deny it."""
    if answer := await _answer_to(api, thread_id, request):
        with contextlib.suppress(Rejected):
            await api.turns.answer(thread_id, request.id, answer)


async def _answer_to(api: Api, thread_id: str, request: Request) -> Answer | None:
    """Ask for an answer. None means that the request went first, as when a window answered."""
    if not has_terminal():
        print_err(describe(request))
        print_err("There is no terminal to ask on. See --mode, and `peon run --detach`.")
        return UNATTENDED
    gone = _until_gone(api, thread_id, request)
    asking, waiting = asyncio.create_task(ask(request)), asyncio.create_task(gone)
    try:
        await asyncio.wait([asking, waiting], return_when=asyncio.FIRST_COMPLETED)
        return asking.result() if asking.done() else None
    finally:
        waiting.cancel()
        if asking.cancel():
            print_err("")


async def _until_gone(api: Api, thread_id: str, request: Request) -> None:
    changed = asyncio.Event()
    unsubscribe = api.events.subscribe(lambda _: changed.set())
    try:
        while (thread := await api.threads.get(thread_id)) and request in thread.requests:
            await changed.wait()
            changed.clear()
    finally:
        unsubscribe()


async def ask(request: Request) -> Answer:
    """Show a request on the terminal, and read the user's answer."""
    match request:
        case Approval():
            print_err(describe(request))
            if request.once:
                return await _verdict("Allow? [y]es, [n]o")
            always = reveal_hidden(request.scope.partition(":")[0])
            return await _verdict(f"Allow? [y]es, [a]lways in this thread ({always}), [n]o")
        case PlanReview():
            return await _verdict("Accept the plan? [y]es, [n]o")
        case Questions(questions=questions):
            replies = [await _reply(question) for question in questions]
            return Answer(verdict="allow" if all(replies) else "deny", replies=tuple(replies))
        case _:
            assert_never(request)


async def confirm(question: str) -> bool:
    """Ask a question to which the default answer is no."""
    return (await read_line(f"{question} [y/N] ")).lower() in ("y", "yes")


async def read_line(prompt: str) -> str:
    """Read a line from the terminal, without what was typed before the prompt."""
    termios.tcflush(0, termios.TCIFLUSH)
    print(prompt, end="", file=sys.stderr, flush=True)
    typed = asyncio.Event()
    stop_watching = watch_tty(0, typed.set)
    try:
        await typed.wait()
    finally:
        stop_watching()
    return os.read(0, 1 << 16).decode(errors="replace").strip()


async def _read_secret(prompt: str) -> str:
    """Read a line that the terminal does not show, but for its end."""
    usual, hidden = termios.tcgetattr(0), termios.tcgetattr(0)
    hidden[3] = hidden[3] & ~termios.ECHO | termios.ECHONL
    termios.tcsetattr(0, termios.TCSANOW, hidden)
    try:
        return await read_line(prompt)
    finally:
        termios.tcsetattr(0, termios.TCSANOW, usual)


async def _verdict(question: str) -> Answer:
    typed = await read_line(f"{question}, or say what to do instead: ")
    match typed.lower():
        case "y" | "yes":
            return Answer(verdict="allow")
        case "a" | "always":
            return Answer(verdict="always")
        case "n" | "no":
            return Answer(verdict="deny")
        case _:
            return Answer(verdict="deny", message=typed)


def _question(question: Question) -> str:
    numbered = enumerate(question.choices, start=1)
    choices = (f"  {n}. {choice.label}  {choice.description}".rstrip() for n, choice in numbered)
    return "\n".join([question.text, *choices])


async def _reply(question: Question) -> tuple[str, ...]:
    print_err(_question(question))
    labels = {str(n): choice.label for n, choice in enumerate(question.choices, start=1)}
    wanted = "Numbers" if question.multiple else "Number" if labels else "Answer"
    while typed := await (_read_secret if question.secret else read_line)(f"{wanted}: "):
        words = typed.replace(",", " ").split()
        if words and set(words) <= labels.keys() and (question.multiple or len(words) == 1):
            return tuple(labels[word] for word in words)
        if question.free_text:
            return (typed,)
    return ()
