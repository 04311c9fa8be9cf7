"""`peon threads`. Scripts poll it, so it opens the API only if the store needs mending."""

import asyncio
import contextlib
import time
from argparse import Namespace
from typing import Any

from peon_tui.cli.common import open_chosen_api, print_err, print_json, print_out, table
from peon_tui.cli.hints import with_host
from peon_tui.config import Config
from peon_tui.domain.safe_text import one_line
from peon_tui.ui.text.formatting import short_path
from peon_tui.wiring import stored_threads

_FIELDS = ("id", "title", "agent", "model", "mode", "project", "cwd", "created_at", "updated_at")

ThreadJson = dict[str, Any]


def run(args: Namespace, config: Config) -> int:
    records = asyncio.run(_records(args, config))
    records.sort(key=lambda record: record["updated_at"], reverse=True)
    if args.json:
        print_json(records)
    elif records:
        projects = {path: short_path(path) for path in {record["project"] for record in records}}
        print_out(table([_row(record, projects[record["project"]]) for record in records]))
    else:
        print_err(with_host("No threads. Start one with `peon`, or `peon run PROMPT`."))
    return 0


async def _records(args: Namespace, config: Config) -> list[ThreadJson]:
    archived = args.archived
    # The API rebuilds a damaged row from the log.
    with contextlib.suppress(ValueError, LookupError, TypeError):
        stored = None if args.host else await stored_threads(config, archived=archived)
        if stored is not None:
            return list(map(thread_record, stored))
    async with open_chosen_api(args, config, "guest") as api:
        threads = await api.threads.page(archived=archived)
    return [thread_record(thread.model_dump()) for thread in threads]


def thread_record(thread: ThreadJson) -> ThreadJson:
    """Pick the fields that `peon threads --json` prints."""
    fields = {name: thread[name] for name in _FIELDS}
    return {**fields, "status": thread["status"]["type"], "requests": thread["requests"]}


def _row(record: ThreadJson, project: str) -> list[str]:
    when = time.strftime("%Y-%m-%d %H:%M", time.localtime(record["updated_at"]))
    title = one_line(record["title"])
    return [record["id"], record["status"], record["agent"], when, project, title]
