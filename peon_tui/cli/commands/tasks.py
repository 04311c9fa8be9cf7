"""`peon tasks`: lists a thread's subagents and background commands, or stops one."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_err, print_json, print_out, table, with_api
from peon_tui.ui.text import formatting


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.named(args.id)
    if args.stop is not None:
        await api.tasks.stop(thread.id, args.stop)
        print_err("Stopped.")
    tasks = await api.tasks.running(thread.id)
    if args.json:
        print_json([task.model_dump() for task in tasks])
    elif tasks:
        rows = [
            [task.id or "–", task.kind, task.text, task.url or formatting.progress(task.progress)]
            for task in tasks
        ]
        print_out(table([list(map(formatting.first_line, row)) for row in rows]))
    elif args.stop is None:
        print_err("Nothing is running in the background.")
    return 0
