"""Finds the handler of an action. Each is imported at its first use, to keep the start quick."""

import importlib
from collections.abc import Awaitable, Callable
from functools import partial

from peon_tui.ui.actions.table import TOPIC_OF
from peon_tui.ui.handlers.context import ActionContext

Handler = Callable[[ActionContext, str], Awaitable[None]]


def handler_of(action_id: str) -> Handler:
    module = TOPIC_OF[action_id].handlers

    async def delegate(ctx: ActionContext, argument: str) -> None:
        widget = ctx.pane.input if module == "composer" else ctx.pane.transcript
        widget.perform(action_id, argument)

    if module in ("composer", "transcript"):
        return delegate
    if module == "review":
        from peon_tui.ui.handlers.changes import in_review

        return partial(in_review, action_id)
    # The board's own keys need a row to act on, so from anywhere else they open the board.
    name = "board" if module == "board" else action_id
    handler: Handler = getattr(importlib.import_module(f"{__package__}.{module}"), name)
    return handler
