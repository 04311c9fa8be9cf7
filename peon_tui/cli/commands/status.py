"""`peon status`: prints the board. Like `peon threads`, it opens the API only if it must."""

import asyncio
import contextlib
import time
from argparse import Namespace
from dataclasses import asdict
from typing import Any, NamedTuple

from peon_tui.cli.commands.threads import ThreadJson, thread_record
from peon_tui.cli.common import print_err, print_json, print_out, table
from peon_tui.config import Config, ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.board import RECENT_SECONDS, Group, ThreadSummary, grouped, summarise
from peon_tui.domain.latest_words import LatestWords
from peon_tui.domain.safe_text import one_line
from peon_tui.ui.text import board_labels
from peon_tui.wiring import open_api, stored_board, worktree_size

HOST_SECONDS = 10
_TITLE_WIDTH, _WORDS_WIDTH = 40, 70


class _Row(NamedTuple):
    record: ThreadJson
    summary: ThreadSummary
    latest: LatestWords
    worktree: str | None
    size: int | None = None
    """That of a leftover worktree on another host, which is measured there."""


def run(args: Namespace, config: Config) -> int:
    asyncio.run(_print(args, config))
    return 0


async def _print(args: Namespace, config: Config) -> None:
    now = time.time()
    measures = args.sizes or not args.json
    if args.host:
        found = [await _rows_of_host(config, args.host, measures, may_ask=True)]
    else:
        others = (_rows_if_reachable(config, name, measures) for name in config.hosts)
        found = await asyncio.gather(*others, _rows(config, now))
    rows = {row.summary.id: row for part in found for row in part}
    groups = grouped((row.summary for row in rows.values()), now)
    listed = [(group, rows[each.id]) for group, members in groups.items() for each in members]
    sizes = {
        row.summary.id: row.size if row.summary.host else await worktree_size(row.worktree)
        for group, row in listed
        if group == "leftover" and row.worktree and measures
    }
    if args.json:
        print_json([_json(group, row, sizes.get(row.summary.id)) for group, row in listed])
    elif listed:
        titles = {id: _cut(row.summary.title, _TITLE_WIDTH) for id, row in rows.items()}
        lines = iter(table([_cells(row, titles, sizes, now) for _, row in listed]).split("\n"))
        for group, members in groups.items():
            print_out("\n  ".join([board_labels.HEADINGS[group], *(next(lines) for _ in members)]))
    else:
        print_err("Nothing needs you, and nothing is running. `peon threads` lists every thread.")


async def _rows(config: Config, now: float) -> list[_Row]:
    # The API rebuilds a damaged row from the log.
    with contextlib.suppress(ValueError, LookupError, TypeError, AttributeError):
        if (stored := await stored_board(config, now - RECENT_SECONDS)) is not None:
            return [_row(thread, latest) for thread, latest in stored]
    async with open_api(config, "guest") as api:
        threads = await api.status.threads()
        words = await api.status.latest_words([thread.id for thread in threads])
    return [_row(thread.model_dump(), words[thread.id]) for thread in threads]


async def _rows_if_reachable(config: Config, name: str, measures: bool) -> list[_Row]:
    try:
        return await asyncio.wait_for(_rows_of_host(config, name, measures), HOST_SECONDS)
    except (PeonError, ConfigError, TimeoutError) as error:
        print_err(f"The threads on {name} are left out. {str(error) or 'It did not answer.'}")
        return []


async def _rows_of_host(
    config: Config, name: str, measures: bool, *, may_ask: bool = False
) -> list[_Row]:
    from peon_tui.wiring.hosts import open_host

    async with open_host(config, name, may_ask=may_ask) as host:
        status, rows = host.api.status, {}
        threads = await status.threads()
        words = await status.latest_words([thread.id for thread in threads])
        for thread in threads:
            row = _row(thread.model_dump(), words.get(thread.id, LatestWords()))
            rows[thread.id] = row._replace(summary=row.summary._replace(host=name))
        groups = grouped((row.summary for row in rows.values()), time.time())
        for each in groups.get("leftover", ()) if measures else ():
            rows[each.id] = rows[each.id]._replace(size=await status.worktree_size(each.id))
    return list(rows.values())


def _row(thread: ThreadJson, latest: LatestWords) -> _Row:
    worktree = thread["worktree"]["path"] if thread["worktree"] else None
    return _Row(thread_record(thread), summarise(thread), latest, worktree)


def _json(group: Group, row: _Row, size: int | None) -> dict[str, Any]:
    thread = row.summary
    return row.record | {
        "host": thread.host,
        "group": group,
        "branch": thread.branch,
        "added": thread.added,
        "removed": thread.removed,
        "unread": thread.unread,
        "archived": thread.archived,
        "last_reply": row.latest.reply or None,
        "check": thread.check,
        "landing": thread.landing,
        "pr": asdict(thread.pr) if thread.pr else None,
        "conflicts_with": thread.conflicts_with,
        "conflicts_with_base": thread.conflicts_with_base,
        "servers": thread.servers,
        "commands": thread.commands,
        "worktree_bytes": size,
    }


def _cells(
    row: _Row, titles: dict[str, str], sizes: dict[str, int | None], now: float
) -> list[str]:
    thread = row.summary
    about = [text for text, _ in board_labels.facts(thread, now, lambda id: titles.get(id, id))]
    if thread.id in sizes:
        size = sizes[thread.id]
        about.insert(0, "folder gone" if size is None else board_labels.disk_size(size))
    if thread.unread:
        about.append("unread")
    if thread.branch is not None:
        about.append(f"{one_line(thread.branch)} +{thread.added} -{thread.removed}")
    about.append(_cut(board_labels.last_words(thread, row.latest), _WORDS_WIDTH))
    where = f"{board_labels.place(thread)} · {one_line(thread.agent)}"
    age = board_labels.age(thread, now)
    return [thread.id, titles[thread.id], where, age, " · ".join(filter(None, about))]


def _cut(text: str, width: int) -> str:
    line = one_line(text)
    return line if len(line) <= width else f"{line[: width - 1]}…"
