"""Which requests a mode or an "always" answers, and when a move ends those permissions."""

from pathlib import PurePath

from peon_tui.domain.basics import Mode
from peon_tui.domain.messages import Notice
from peon_tui.domain.requests import Answer, Approval, Questions, Request
from peon_tui.domain.rules.decision import Decision
from peon_tui.domain.safe_text import pluralise
from peon_tui.domain.state import Settings, Thread


def automatic_answer(thread: Thread, request: Request) -> Answer | None:
    """The answer that the user has already given, by a mode or an "always"."""
    if isinstance(request, Questions) and not request.questions:
        return Answer(verdict="deny", message="There was no question to answer.")
    if not isinstance(request, Approval):
        return None
    if thread.mode == "plan":
        refusal = Answer(verdict="deny", message="Plan mode is read-only. Change no files.")
        return refusal if request.call.kind == "edit" else None
    by_mode = thread.mode == "full" or (thread.mode == "edits" and request.routine_edit)
    by_always = request.scope in thread.allowed
    allowed = (by_mode and not request.by_rule) or (by_always and not request.once)
    return Answer(verdict="allow") if allowed else None


def mode_after_move(mode: Mode) -> Mode:
    """Return the mode that a thread keeps outside the folder that its mode was chosen for."""
    return "plan" if mode == "plan" else "ask"


def revoke_permissions_after_move(decision: Decision, before: Thread) -> None:
    """End what was granted for a place that the thread has just left, and say so.

    An "always" is worded relative to the thread's folder, so it ends at any change of folder.
    """
    thread = decision.thread
    mode = thread.mode if _mode_still_holds(before, thread) else mode_after_move(thread.mode)
    allowed = thread.allowed if thread.cwd == before.cwd else ()
    ended = [f"{thread.mode} mode"] if mode != thread.mode else []
    if allowed != thread.allowed:
        ended.append(pluralise(len(thread.allowed), "“always” answer"))
    if ended:
        decision.update(Settings(mode=mode, allowed=allowed))
        text = f"This thread works in another place now, which ends {' and '.join(ended)}."
        decision.append(Notice(text=text))


def _mode_still_holds(before: Thread, after: Thread) -> bool:
    """Whether a mode survives a move: into the thread's worktree or a subfolder, never back out."""
    if after.worktree:
        return True
    if before.worktree or (before.wants_worktree and not after.wants_worktree):
        return False
    same_project = after.project == before.project
    return same_project and PurePath(after.cwd).is_relative_to(before.cwd)
