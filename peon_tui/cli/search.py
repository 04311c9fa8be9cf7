"""`peon search`"""

from argparse import Namespace
from dataclasses import asdict

from peon_tui.cli.common import print_json, say, tell, with_core
from peon_tui.domain.plain import one_line
from peon_tui.orchestration.core import Core

MAX_HITS = 1000


@with_core
async def run(args: Namespace, core: Core) -> int:
    hits = await core.store.search(args.text, limit=MAX_HITS)
    if args.json:
        print_json([asdict(hit) for hit in hits])
    elif hits:
        say("\n".join(f"{h.thread_id}  {one_line(h.title)}\n    {h.snippet}" for h in hits))
    else:
        tell("Nothing found.")
    if len(hits) == MAX_HITS:
        tell(f"These are the newest {MAX_HITS:,} matches.")
    return 0
