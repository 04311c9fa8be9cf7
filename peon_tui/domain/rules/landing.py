"""The decider's rules for checks and landing. What peon saw in the files may arrive too late."""

from typing import assert_never

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain.rules.decision import Decision


def record_landing_fact(
    decision: Decision,
    command: cmd.RecordCheckedFiles | cmd.CompareCheck | cmd.RecordLanding | cmd.RecordForecast,
) -> None:
    """Record what peon has found out, unless the thread has moved on since it looked."""
    thread, check = decision.thread, decision.thread.check
    match command:
        case cmd.RecordCheckedFiles(index=index, tree=tree, stale=stale, edits=edits):
            if check and thread.checking and check.index == index:
                decision.emit(ev.CheckChanged, check=check.but(tree=tree, stale=stale, edits=edits))
        case cmd.CompareCheck(index=index, turn=turn, tree=tree):
            current = turn == thread.turns and not (thread.turn or thread.checking)
            if check and current and check.index == index and check.stale != (tree != check.tree):
                decision.emit(ev.CheckStalenessChanged, stale=not check.stale)
        case cmd.RecordLanding(landing=landing):
            if landing != thread.landing:
                decision.emit(ev.LandingChanged, landing=landing)
        case cmd.RecordForecast(conflicts=conflicts, landing=landing, was=was):
            if thread.worktree is None:
                return
            # The server says when a pull request has ended.
            pull = thread.pull_request
            by_server = was == "pr" or (was == "merged" and pull and pull.status.state == "merged")
            if was == thread.landing and was != landing and not by_server:
                decision.emit(ev.LandingChanged, landing=landing)
            if conflicts != thread.conflicts:
                decision.emit(ev.ConflictsForecast, conflicts=conflicts)
        case _:
            assert_never(command)
