"""Lays out random threads and wanders through them.

    python -m tests.ui.transcript.fuzz SECONDS [FIRST_SEED]

It stops at the first crash, hang or broken rule, and names the seed.
"""

import asyncio
import contextlib
import faulthandler
import itertools
import random
import sys
import time
from functools import partial

from rich.cells import cell_len
from textual.geometry import Offset

from peon_tui.domain import messages as m
from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import printable
from peon_tui.domain.turns import FileChange, TurnSummary
from peon_tui.ui.actions.table import ACTIONS, TOPIC_OF
from peon_tui.ui.text.frame_budget import FrameBudget, when_ready
from peon_tui.ui.text.markdown.document import Document
from peon_tui.ui.text.rows import text_of
from peon_tui.ui.transcript.actions import perform
from peon_tui.ui.transcript.mouse import Mouse
from tests.ui.transcript.memory import MemoryStore, reader_of, rows_of

HANG_SECONDS = 60
COMFORTABLE_WIDTH = 20
FRAGMENTS = [
    *["\n"] * 8,
    *["\n\n", " ", "  ", "    ", "\t", "\r\n", "\r", "word ", "x", "a longer run of plain words "],
    *["# ", "### ", "- ", "* ", "1. ", "12) ", "> ", "- [ ] ", "- [x] ", "---", "===", "***"],
    *["\n```\n", "\n```python\n", "\n```js\n", "```", "~~~", '"""', "/*", "*/", "'", "def f():"],
    *["|", "| a | b |\n", "|---|--:|\n", "\n| a | b |\n|:-:|---|\n", "\\|", "\\"],
    *["*", "**", "_", "__", "`", "~~", "[", "]", "](", ")", "![", "<", ">", "<b>", "[/x]"],
    *["$", "$$", "\n$$\n", "\\(", "\\)", "\n\\[\n", "\\]", "\\begin{a}", "\\end{a}", "C:\\", "："],
    *["https://example.com/a", "src/a.py:12", "&#13;", "&#27;", "&amp;", "[a](b.py#L3)"],
    *["[a][r]", "[R][]", "\n[r]: ", "\n[r]: https://example.com/r\n"],
    *["\x1b[2J", "\x1b[31m", "\x1b]52;c;eA==\a", "\x1b", "\x9b", "\x00", "\u202e", "\u2028"],
    *["日本語", "e\u0301", "\u0301", "👩\u200d💻", "❤\ufe0f", "\u200d", "\ufe0f", "İ"],
    *["\n@@ -1,2 +1,2 @@\n", "\n+", "\n-", "\n\\ No newline"],
]
TRANSCRIPT_ACTIONS = [name for name in ACTIONS if TOPIC_OF[name].handlers == "transcript"]


def random_text(rng, most=40):
    pieces = rng.choices(FRAGMENTS, k=rng.randrange(most))
    return "".join(piece * (rng.randrange(600) if rng.random() < 0.005 else 1) for piece in pieces)


def random_entry(rng, index, agents):
    text = partial(random_text, rng)
    entry = partial(m.Entry, index=index, turn=1, at=index, parent=rng.choice([None] * 4 + agents))
    kind = rng.choice(["read", "read", "search", "edit", "execute", "agent", *[None] * 6])
    if kind:
        agents += [index] * (kind == "agent")
        diffs = [m.FileDiff(path=f"{text(3)}.py", patch=text(90)) for _ in range(rng.randrange(3))]
        paths = [text(4) for _ in range(rng.randrange(3))]
        call = m.ToolCall(call_id="", name=text(3), kind=kind, text=text(9), paths=paths)
        result = m.ToolResult(call_id="", text=text(), failed=rng.random() < 0.2, diffs=diffs)
        return entry(message=call, output=text(), result=rng.choice([None, result, result]))
    summary = TurnSummary(
        number=1,
        outcome=rng.choice(["completed", "failed", "interrupted"]),
        agent="a",
        first_index=0,
        started_at=rng.uniform(-1e5, 1e5),
        changes=[FileChange(path=text(4), added=1) for _ in range(rng.randrange(3))],
    )
    choices = [
        m.UserText(text=text(), images=[text(3)] * rng.randrange(2)),
        m.AssistantText(text=text(120)),
        m.ThinkingBlock(text=text()),
        m.Notice(text=text(), detail=text()),
        m.TurnEnd(text=text(), summary=summary),
    ]
    return entry(message=rng.choice(choices))


async def check_streaming(rng):
    text, width = random_text(rng, 150), rng.randint(1, 100)
    streamed, at_once = Document(), Document()
    for stop in sorted(rng.choices(range(len(text) + 1), k=6)):
        await when_ready(partial(streamed.read, text[:stop], growing=True))
        rows_of(streamed, width)
    for document in streamed, at_once:
        await when_ready(partial(document.read, text, growing=False))
    assert rows_of(streamed, width) == rows_of(at_once, width)


async def check_wandering(rng):
    agents = []
    entries = [random_entry(rng, index, agents) for index in range(rng.randrange(20))]
    reader, mouse = reader_of(MemoryStore(entries)), Mouse()
    viewport = reader.viewport
    for _ in range(30):
        if rng.random() < 0.15:
            viewport.width, viewport.height = rng.randint(1, 120), rng.randint(1, 40)
        if rng.random() < 0.3:
            point = Offset(rng.randint(-2, viewport.width + 4), rng.randint(-2, viewport.height))
            gestures = [mouse.press, mouse.drag, mouse.release, partial(mouse.click_again, times=3)]
            await when_ready(partial(rng.choice(gestures), reader, point))
        elif rng.random() < 0.05:
            await reader.reveal(rng.randrange(25), rng.choice(["", "word"]))
        else:
            with contextlib.suppress(PeonError):
                await perform(reader, rng.choice(TRANSCRIPT_ACTIONS), rng.choice(FRAGMENTS))
        frame = await when_ready(partial(reader.frame, FrameBudget(), focused=rng.random() < 0.5))
        places = [line.place for line in reader.lines]
        assert places == sorted(places)
        assert len(frame) <= viewport.height
        for line in frame:
            text = text_of(line.indent + line.row.lead + line.row.spans)
            assert text == printable(text) and "\n" not in text and "\t" not in text, repr(text)
            room = viewport.width - cell_len(text_of(line.indent))
            # A joiner at a span's edge makes widths a matter of opinion.
            if room >= COMFORTABLE_WIDTH and not {"\u200d", "\ufe0f"} & set(text):
                assert cell_len(text) <= viewport.width, repr(text)


async def check(seed):
    await check_streaming(random.Random(seed))
    await check_wandering(random.Random(seed))


async def main(seconds, first_seed=0):
    deadline = time.monotonic() + seconds
    for seed in itertools.count(first_seed):
        if time.monotonic() > deadline:
            print(f"{seed - first_seed} threads laid out without a fault")
            return
        faulthandler.dump_traceback_later(HANG_SECONDS, exit=True)
        try:
            await check(seed)
        except Exception as error:
            error.add_note(f"The seed was {seed}.")
            raise


if __name__ == "__main__":
    asyncio.run(main(*map(int, sys.argv[1:])))
