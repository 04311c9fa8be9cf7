"""`peon export`: prints a thread as Markdown, JSON or events."""

from argparse import Namespace

from peon_tui.api import Api
from peon_tui.cli.common import print_json, print_out, with_api
from peon_tui.cli.progress import print_event
from peon_tui.domain.export import as_markdown, as_records

_FIELDS = {"id", "title", "agent", "model", "project", "cwd", "created_at", "updated_at", "usage"}


@with_api
async def run(args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    if args.format == "events":
        for event in await api.transcripts.events(thread.id):
            print_event(event)
        return 0
    entries = await api.transcripts.entries(thread.id)
    if args.format == "json":
        about = {**thread.model_dump(include=_FIELDS), "status": thread.status.type}
        print_json({**about, "messages": list(as_records(entries))})
    else:
        print_out(as_markdown(thread.title, entries).removesuffix("\n"))
    return 0
