"""`peon search`: finds text in every thread."""

from argparse import Namespace
from dataclasses import asdict

from peon_tui.api import Api
from peon_tui.cli.common import print_err, print_json, print_out, with_api
from peon_tui.domain.safe_text import one_line

MAX_HITS = 1000


@with_api
async def run(args: Namespace, api: Api) -> int:
    hits = await api.transcripts.search(args.text, limit=MAX_HITS)
    if args.json:
        print_json([asdict(hit) for hit in hits])
    elif hits:
        print_out("\n".join(f"{h.thread_id}  {one_line(h.title)}\n    {h.snippet}" for h in hits))
    else:
        print_err("Nothing found.")
    if len(hits) == MAX_HITS:
        print_err(f"These are the newest {MAX_HITS:,} matches.")
    return 0
