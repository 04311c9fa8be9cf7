"""`peon search`: finds text in every thread."""

import os
from argparse import Namespace
from dataclasses import asdict
from datetime import date

from peon_tui.api import Api
from peon_tui.cli.common import print_err, print_json, print_out, with_api
from peon_tui.domain.query_results import SearchHit
from peon_tui.domain.safe_text import one_line

MAX_HITS = 1000


@with_api
async def run(args: Namespace, api: Api) -> int:
    hits = await api.transcripts.search(args.text, limit=MAX_HITS, words=args.words)
    if args.json:
        print_json([asdict(hit) for hit in hits])
    elif hits:
        print_out("\n".join(map(_lines, hits)))
    else:
        print_err("Nothing found.")
    if len(hits) == MAX_HITS:
        print_err(f"These are the newest {MAX_HITS:,} matches.")
    return 0


def _lines(hit: SearchHit) -> str:
    about = f"{os.path.basename(hit.project)}, {hit.agent}, {date.fromtimestamp(hit.at)}"
    return f"{hit.thread_id}  {one_line(hit.title)}  ({one_line(about)})\n    {hit.snippet}"
