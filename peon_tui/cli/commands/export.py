"""`peon export`: prints a thread as Markdown, JSON or events."""

import asyncio
from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_json, print_out, with_api
from peon_tui.cli.progress import print_event
from peon_tui.config import Config
from peon_tui.domain.export import as_markdown, as_records
from peon_tui.domain.messages import Entry
from peon_tui.domain.state import Thread
from peon_tui.wiring import stored_transcript

_FIELDS = {"id", "title", "agent", "model", "project", "cwd", "created_at", "updated_at", "usage"}


def run(args: Namespace, config: Config) -> int:
    direct = not args.host and args.format != "events"
    stored = asyncio.run(stored_transcript(config, args.id)) if direct else None
    return _print(args, *stored) if stored else _ask_api(args, config)


@with_api
async def _ask_api(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    if args.format == "events":
        for event in await api.transcripts.events(thread.id):
            print_event(event)
        return 0
    return _print(args, thread, await api.transcripts.entries(thread.id))


def _print(args: Namespace, thread: Thread, entries: list[Entry]) -> int:
    if args.format == "json":
        about = {**thread.model_dump(include=_FIELDS), "status": thread.status.type}
        print_json({**about, "messages": list(as_records(entries))})
    else:
        print_out(as_markdown(thread.title, entries).removesuffix("\n"))
    return 0
