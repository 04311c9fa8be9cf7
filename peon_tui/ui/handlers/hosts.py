"""Handlers for the other machines whose threads the window shows."""

from peon_tui.api.hosts import hosts_of
from peon_tui.domain.basics import PeonError
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.terminal.driver import release_terminal


async def connect(ctx: ActionContext, argument: str) -> None:
    """Try a host now, or each unreachable one, with the terminal free for ssh's questions."""
    if (hosts := hosts_of(ctx.api)) is None:
        raise PeonError('There is no other host. Add [hosts.NAME] and ssh = "…" to config.toml.')
    away = [state.name for state in await hosts.states() if state.link != "connected"]
    failures = []
    if names := [argument] if argument else away:
        async with release_terminal(ctx.window.app):
            for name in names:
                try:
                    await hosts.connect(name)
                except PeonError as error:
                    failures.append(str(error))
    if failures:
        raise PeonError("\n".join(failures))
    ctx.window.notify(f"Connected to {', '.join(names)}." if names else "Every host is connected.")
