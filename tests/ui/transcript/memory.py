"""A reader of entries that are given outright, with no store and no widget."""

from types import SimpleNamespace

from peon_tui.domain.state import Thread
from peon_tui.ui.text.frame_budget import FrameBudget
from peon_tui.ui.text.markdown.document import Document
from peon_tui.ui.text.rows import text_of
from peon_tui.ui.transcript.reader import Bookmark, Reader


class MemoryStore:
    def __init__(self, entries):
        self.all = entries

    async def get(self, thread_id):
        place = {"project": "/project", "cwd": "/project", "created_at": 0, "updated_at": 0}
        return Thread(id=thread_id, agent="scripted", size=len(self.all), **place)

    async def entries(self, thread_id, start, stop):
        return self.all[start:stop]

    async def children(self, thread_id, index):
        return [entry for entry in self.all if entry.parent == index]

    async def prompts(self, thread_id):
        return [entry.index for entry in self.all if entry.message.type == "UserText"]


def reader_of(store, width=60, height=20):
    reader = Reader(SimpleNamespace(transcripts=store, threads=store), "thread", Bookmark())
    reader.viewport.width, reader.viewport.height = width, height
    return reader


def rows_of(body, width):
    return [row for block in range(len(body)) for row in body.rows(block, width, FrameBudget())]


def whole(text, growing=False):
    document = Document()
    document.read(text, growing)
    return document


def drawn(rows):
    return [text_of(row.lead + row.spans).rstrip() for row in rows]
