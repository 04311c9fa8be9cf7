"""`peon export`"""

from argparse import Namespace

from peon_tui.cli.common import print_json, print_out, with_core
from peon_tui.cli.progress import print_event
from peon_tui.domain.export import as_markdown, as_records
from peon_tui.services.core import Core

_FIELDS = {"id", "title", "agent", "model", "project", "cwd", "created_at", "updated_at", "usage"}


@with_core
async def run(args: Namespace, core: Core) -> int:
    thread = await core.store.find_thread(args.id)
    if args.format == "events":
        for event in await core.store.events(thread.id):
            print_event(event)
        return 0
    entries = await core.store.entries(thread.id)
    if args.format == "json":
        about = {**thread.model_dump(include=_FIELDS), "status": thread.status.type}
        print_json({**about, "messages": list(as_records(entries))})
    else:
        print_out(as_markdown(thread.title, entries).removesuffix("\n"))
    return 0
