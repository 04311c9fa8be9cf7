"""What an agent may have peon do, when it runs `peon` from inside its thread.

Short of `full` mode, it must not gain through peon what its own mode would ask the user about.
"""

from pathlib import PurePath

from peon_tui.domain import commands as cmd
from peon_tui.domain.basics import Mode
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.rules.permissions import mode_after_move
from peon_tui.domain.state import Setup, Thread

_NARROWEST_FIRST: tuple[Mode, ...] = ("plan", "ask", "edits", "auto", "sandbox", "full")
_STARTS_WORK = cmd.StartTurn | cmd.SteerTurn | cmd.ResumeQueue | cmd.ScheduleContinuation


def require_full_mode(caller: Thread | None, action: str) -> None:
    """Refuse what only the user may do. `caller` is the agent's thread, or None if it is gone."""
    if caller is None or caller.mode != "full":
        raise Rejected(
            f"An agent may not {action} unless its thread is in full mode. "
            "Ask the user to do it, in peon or in a terminal of their own."
        )


def limited(caller: Thread | None, target: Thread | None, command: cmd.Command) -> cmd.Command:
    """Return an agent's command, with a new thread's mode narrowed if need be, or refuse it."""
    match command:
        case cmd.CreateThread(setup=setup) if _exceeds(caller, setup):
            return command.but(setup=setup.but(mode=_widest_mode(caller, setup)))
        case cmd.AnswerRequest(answer=answer) if answer.allowed:
            require_full_mode(caller, "approve a request")
        case cmd.UpdateThread(settings=settings) if target and settings.mode:
            # Its own mode is the measure, so this also keeps it from widening that.
            if _exceeds(caller, target.but(mode=settings.mode)):
                require_full_mode(caller, f"put a thread in {settings.mode} mode")
        case cmd.AnswerRequest() if target and _exceeds(caller, target):
            # A denial carries words, which are as good as a prompt.
            require_full_mode(caller, "answer a thread that may do more than its own")
        case _ if isinstance(command, _STARTS_WORK) and target and _exceeds(caller, target):
            require_full_mode(caller, "send work to a thread that may do more than its own")
    return command


def _exceeds(caller: Thread | None, setup: Setup) -> bool:
    return _NARROWEST_FIRST.index(setup.mode) > _NARROWEST_FIRST.index(_widest_mode(caller, setup))


def _widest_mode(caller: Thread | None, setup: Setup) -> Mode:
    """Return the caller's mode where that holds: in its folder, or a worktree of its project."""
    if caller is None:
        return "ask"
    in_worktree = setup.wants_worktree or (isinstance(setup, Thread) and setup.worktree)
    is_within = in_worktree or PurePath(setup.cwd).is_relative_to(caller.cwd)
    holds = caller.mode == "full" or (setup.project == caller.project and is_within)
    return caller.mode if holds else mode_after_move(caller.mode)
