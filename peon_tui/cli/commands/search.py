"""`peon search`: finds text in every thread."""

import asyncio
import os
from argparse import Namespace
from dataclasses import asdict
from datetime import date

from peon_tui.cli.common import open_chosen_api, print_err, print_json, print_out
from peon_tui.config import Config
from peon_tui.domain.safe_text import one_line
from peon_tui.domain.search_terms import SearchHit
from peon_tui.wiring import stored_hits

MAX_HITS = 1000


def run(args: Namespace, config: Config) -> int:
    hits = asyncio.run(_hits(args, config))
    if args.json:
        print_json([asdict(hit) for hit in hits])
    elif hits:
        print_out("\n".join(map(_lines, hits)))
    else:
        print_err("Nothing found.")
    if len(hits) == MAX_HITS:
        print_err(f"These are the newest {MAX_HITS:,} matches.")
    return 0


async def _hits(args: Namespace, config: Config) -> list[SearchHit]:
    stored = None if args.host else await stored_hits(config, args.text, MAX_HITS, args.words)
    if stored is not None:
        return stored
    async with open_chosen_api(args, config, "guest") as api:
        return await api.transcripts.search(args.text, limit=MAX_HITS, words=args.words)


def _lines(hit: SearchHit) -> str:
    about = f"{os.path.basename(hit.project)}, {hit.agent}, {date.fromtimestamp(hit.at)}"
    return f"{hit.thread_id}  {one_line(hit.title)}  ({one_line(about)})\n    {hit.snippet}"
