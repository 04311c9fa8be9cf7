"""The decider's rules for a thread's shell commands and servers."""

from typing import assert_never

from peon_tui.domain import commands as cmd
from peon_tui.domain import events as ev
from peon_tui.domain.rules.decision import Decision, Rejected


def change_shell_runs(
    decision: Decision, command: cmd.RecordShellRun | cmd.StopShellRun | cmd.EndShellRun
) -> None:
    runs = {run.id: run for run in decision.thread.shell_runs}
    match command:
        case cmd.RecordShellRun(run=run) if run.id in runs:
            runs[run.id] = runs[run.id].but(url=run.url)
        case cmd.RecordShellRun(run=run):
            if run.server and any(r.server and r.folder == run.folder for r in runs.values()):
                raise Rejected("This thread's server is running already. /tasks shows or stops it.")
            runs[run.id] = run
        case cmd.StopShellRun(run_id=run_id):
            if run_id in runs:
                runs[run_id] = runs[run_id].but(stopping=True)
        case cmd.EndShellRun(run_id=run_id):
            runs.pop(run_id, None)
        case _:
            assert_never(command)
    if (now := tuple(runs.values())) != decision.thread.shell_runs:
        decision.emit(ev.ShellRunsChanged, runs=now)
