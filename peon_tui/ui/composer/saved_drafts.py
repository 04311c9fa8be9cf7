"""A thread's stored draft. Several windows may edit it, and none destroys another's text.

The last to save holds the place. What it displaces without having seen it goes to the history.
"""

from typing import Any

from peon_tui.domain.basics import new_id
from peon_tui.ui.composer.draft_target import DraftTarget
from peon_tui.ui.composer.prompt_history import adopt_unsent, keep_unsent
from peon_tui.ui.editor.draft import Draft

_KEY = "draft"


async def load_draft(of: DraftTarget) -> Draft:
    # A new name, since the text that was saved under the old one is no longer in hand.
    of.seen, of.writer = _draft_in(await of.recall(_KEY)), new_id()
    return of.seen


async def store_draft(of: DraftTarget, draft: Draft) -> None:
    stored = await of.recall(_KEY)
    if (theirs := _draft_in(stored)) and theirs not in (of.seen, draft):
        await keep_unsent(of, theirs, stored.get("writer"))
    await of.remember(_KEY, {**draft.to_json(), "writer": of.writer} if draft else None)
    of.seen = draft


async def leave_scope(to: DraftTarget, scope: str) -> None:
    """The thread has been stored. What other windows typed stays with the project's new threads."""
    store = to.core.store
    if _draft_in(await store.recall(scope, _KEY)) == to.seen:
        await store.remember(scope, _KEY, None)
    await adopt_unsent(to, scope)
    to.seen = Draft()


def _draft_in(stored: dict[str, Any] | None) -> Draft:
    return Draft.from_json(stored) if stored else Draft()
