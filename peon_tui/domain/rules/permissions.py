"""Which requests a mode or a rule answers, and when a move ends those permissions."""

from pathlib import PurePath

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import Mode
from peon_tui.domain.messages import Notice
from peon_tui.domain.patterns import EXACTLY, covering, rules_for
from peon_tui.domain.requests import Answer, Approval, Questions, Request
from peon_tui.domain.rules.decision import Decision, Rejected
from peon_tui.domain.safe_text import one_line, pluralise
from peon_tui.domain.state import Settings, Thread

LONGEST_RULE_SHOWN = 120


def answer_if_decided(decision: Decision, request: Request) -> bool:
    """Give the answer that a mode or a rule implies, if there is one, and name the rule."""
    thread, notice = decision.thread, ""
    answer = _answer_by_mode(thread, request)
    if answer is None and isinstance(request, Approval) and thread.mode != "plan":
        notice = _allowing_rules(thread, decision.project_rules, request)
        answer = Answer(verdict="allow") if notice else None
    if answer:
        decision.emit(ev.RequestAnswered, request_id=request.id, answer=answer)
    if notice:
        decision.append(Notice(text=notice))
    return answer is not None


def needs_project_rules(thread: Thread, command: cmd.Command) -> bool:
    """Whether deciding the command may answer a request."""
    if isinstance(command, cmd.IngestProviderEvent):
        return isinstance(command.event, pe.AwaitingApproval)
    return bool(thread.requests)


def checked_answer(request: Request, answer: Answer) -> Answer:
    """Return an answer as it is recorded. Refuses rules that would not allow this request."""
    if not (isinstance(request, Approval) and answer.verdict == "always"):
        return answer.but(rules=(), for_project=False)
    if request.once:
        return Answer(verdict="allow")
    if answer.rules:
        return answer.but(rules=rules_for(request.parts, answer.rules))
    if not answer.for_project:
        return answer
    if not request.scope.startswith(EXACTLY):
        raise Rejected("Only a command or a pattern can be allowed for the whole project.")
    return answer.but(rules=(request.scope,))


def remember_always(decision: Decision, approval: Approval, answer: Answer) -> None:
    """Keep an "always" for its thread. The store keeps a project's, along with the answer."""
    thread, place = decision.thread, "project" if answer.for_project else "thread"
    rules = ", ".join(answer.rules) or approval.scope
    decision.append(Notice(text=f"Always allowed in this {place}: {rules}"))
    if answer.for_project:
        decision.project_rules += answer.rules
    elif answer.rules:
        decision.update(Settings(patterns=tuple(dict.fromkeys(thread.patterns + answer.rules))))
    else:
        decision.update(Settings(allowed=(*thread.allowed, approval.scope)))


def revoke_rule(decision: Decision, rule: str) -> None:
    thread = decision.thread
    allowed = tuple(each for each in thread.allowed if each != rule)
    patterns = tuple(each for each in thread.patterns if each != rule)
    decision.update(Settings(allowed=allowed, patterns=patterns))


def _answer_by_mode(thread: Thread, request: Request) -> Answer | None:
    if isinstance(request, Questions) and not request.questions:
        return Answer(verdict="deny", message="There was no question to answer.")
    if thread.mode == "sandbox" and not isinstance(request, Questions):
        return Answer(verdict="allow")
    if not isinstance(request, Approval):
        return None
    if thread.mode == "plan":
        refusal = Answer(verdict="deny", message="Plan mode is read-only. Change no files.")
        return refusal if request.call.kind == "edit" else None
    allowed = thread.mode == "full" or (thread.mode in ("edits", "auto") and request.routine_edit)
    return Answer(verdict="allow") if allowed and not request.by_rule else None


def _allowing_rules(thread: Thread, project_rules: tuple[str, ...], approval: Approval) -> str:
    """Return the notice that names the rules which allow a request, or nothing if none do."""
    if approval.once:
        return ""
    scope = approval.scope
    if scope in thread.allowed or (approval.call.kind == "execute" and scope in project_rules):
        rules: tuple[str, ...] = (scope,)
    else:
        rules = covering(thread.patterns + project_rules, approval.parts)
    own = [rule for rule in rules if rule in thread.allowed + thread.patterns]
    owners = {"thread": own, "project": [rule for rule in rules if rule not in own]}
    return "\n".join(
        f"Allowed by this {owner}'s rule{'s' * (len(its) > 1)}: {', '.join(map(_shown, its))}"
        for owner, its in owners.items()
        if its
    )


def _shown(rule: str) -> str:
    line = one_line(rule)
    return line if len(line) <= LONGEST_RULE_SHOWN else f"{line[:LONGEST_RULE_SHOWN]}…"


def mode_after_move(mode: Mode) -> Mode:
    """Return the mode that a thread keeps outside the folder that its mode was chosen for."""
    return "plan" if mode == "plan" else "ask"


def revoke_permissions_after_move(decision: Decision, before: Thread) -> None:
    """End what was granted for a place that the thread has just left, and say so.

    An "always" is worded relative to the thread's folder, so it ends at any change of folder.
    """
    thread = decision.thread
    mode = thread.mode if _mode_still_holds(before, thread) else mode_after_move(thread.mode)
    ended = [f"{thread.mode} mode"] if mode != thread.mode else []
    settings = Settings(mode=mode)
    if thread.cwd != before.cwd and (count := len(thread.allowed + thread.patterns)):
        settings = settings.but(allowed=(), patterns=())
        ended.append(pluralise(count, "“always” answer"))
    if ended:
        decision.update(settings)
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
