"""Takes over the threads whose owner died in the middle of something."""

import time

from peon_tui.domain import provider_events as pe
from peon_tui.domain.commands import EndShellRun, IngestProviderEvent, InterruptTurn, LendThread
from peon_tui.domain.rules.decider import decide
from peon_tui.orchestration.notices import notice_for
from peon_tui.store.log import EventLog
from peon_tui.store.ownership import Ownership, shell_run_lock

CUT_SHORT = pe.Error(message="This turn was cut short: peon ended while it ran.", kind="cut_short")
MERGE_CUT_SHORT = "Nothing was merged: peon ended during the check. Merge again."


def _stop_unawaited_check(log: EventLog, thread_id: str) -> None:
    """Stop a check that was asked for by the process that died. A race's or a loop's runs again.

    Otherwise each short command would start it, find the thread busy, and leave it due.
    """
    if not ((thread := log.thread(thread_id)) and (check := thread.check) and thread.checking):
        return
    if thread.looping or (thread.race and not check.merge):
        return
    log.append(thread_id, decide(thread, InterruptTurn(thread_id=thread_id, turn=thread.turns)))
    text = MERGE_CUT_SHORT if check.merge else "peon ended during the check. Run it again."
    log.append(thread_id, decide(log.thread(thread_id), notice_for(thread_id, text, "warning")))


def recover(log: EventLog, ownership: Ownership) -> None:
    """End the turns of threads with no owner. The reactors then run the steps that were skipped."""
    for thread_id in log.live_threads():
        _forget_dead_shell_runs(log, ownership, thread_id)
        thread = log.thread(thread_id)
        if thread_id in ownership or not (
            thread and thread.needs_owner and ownership.claim(thread_id)
        ):
            continue
        for event in (CUT_SHORT, pe.BackgroundChanged(tasks=(), agent_ended=True)):
            thread = log.thread(thread_id)
            assert thread is not None
            # Dated by the turn's last sign of life, so that its duration leaves out the downtime.
            at = min(time.time(), thread.updated_at)
            ending = IngestProviderEvent(thread_id=thread_id, at=at, turn=thread.turns, event=event)
            log.append(thread_id, decide(thread, ending))
        # Its owner died between two queued turns. This process may be a command about to exit.
        if (thread := log.thread(thread_id)) and thread.queue_moving:
            log.append(thread_id, decide(thread, InterruptTurn(thread_id=thread_id)))
        _stop_unawaited_check(log, thread_id)
        if (thread := log.thread(thread_id)) and thread.lent:
            log.append(thread_id, decide(thread, LendThread(thread_id=thread_id, lent=False)))


def _forget_dead_shell_runs(log: EventLog, ownership: Ownership, thread_id: str) -> None:
    """Drop the shell commands whose process has died. Its watchdog has ended them."""
    thread = log.thread(thread_id)
    for run in thread.shell_runs if thread else ():
        if ownership.claim(lock := shell_run_lock(run.id)):
            ownership.release(lock)
            ending = EndShellRun(thread_id=thread_id, run_id=run.id)
            log.append(thread_id, decide(log.thread(thread_id), ending))
