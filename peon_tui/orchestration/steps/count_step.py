"""After a turn: makes the thread's line counts those of its review."""

from peon_tui.domain.state import Thread
from peon_tui.orchestration.reviews import Reviews
from peon_tui.store.store import Store


class CountStep:
    """The `TurnStep` that counts a thread's changed lines."""

    def __init__(self, store: Store, reviews: Reviews) -> None:
        self._store, self._reviews = store, reviews

    async def before(self, thread: Thread, turn: int) -> None:
        pass

    async def after(self, thread: Thread, turn: int) -> None:
        end = thread.unsettled[turn]
        [last] = await self._store.entries(thread.id, end, end + 1)
        # In a worktree, a turn that changes no file may still have rebased the branch.
        if last.message.type == "TurnEnd" and (thread.worktree or last.message.summary.changes):
            await self._reviews.recount(thread.id)
