"""`peon threads`"""

import time
from argparse import Namespace

from peon_tui.cli.common import print_json, say, short_path, table, tell, with_core
from peon_tui.domain.plain import one_line
from peon_tui.domain.state import Thread
from peon_tui.orchestration.core import Core

_FIELDS = ("id", "title", "agent", "model", "mode", "project", "cwd", "created_at", "updated_at")


@with_core
async def run(args: Namespace, core: Core) -> int:
    threads = await core.store.threads(archived=args.archived)
    threads.sort(key=lambda thread: thread.updated_at, reverse=True)
    if args.json:
        print_json([_record(thread) for thread in threads])
    elif threads:
        say(table([_row(thread) for thread in threads]))
    else:
        tell("No threads. Start one with `peon`, or `peon run PROMPT`.")
    return 0


def _record(thread: Thread) -> dict[str, object]:
    fields = {name: getattr(thread, name) for name in _FIELDS}
    requests = [request.model_dump() for request in thread.requests]
    return {**fields, "status": thread.status.type, "requests": requests}


def _row(thread: Thread) -> list[str]:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(thread.updated_at))
    project = one_line(short_path(thread.project))
    return [thread.id, thread.status.type, thread.agent, when, project, one_line(thread.title)]
