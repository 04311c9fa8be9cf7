"""The handler that lets a sandboxed thread reach a domain that it was kept from."""

from peon_tui.domain.basics import PeonError
from peon_tui.domain.patterns import DOMAIN
from peon_tui.ui.dialogs.picker import Picker, described
from peon_tui.ui.handlers.context import ActionContext


async def allow_domain(ctx: ActionContext, argument: str) -> None:
    pane = ctx.pane
    blocked = await ctx.api.rules.blocked_domains(pane.thread.id) if pane.thread else []
    if not blocked:
        raise PeonError(
            "This thread has no blocked domain left to allow. "
            "A local name or an address goes in sandbox.domains in config.toml."
        )
    items = described([(domain, domain, "") for domain in blocked])
    if domain := await ctx.ask(Picker("Allow a domain", items)) if blocked[1:] else blocked[0]:
        await ctx.api.rules.allow(pane.setup.project, DOMAIN + domain)
        ctx.window.notify(f"From the next turn, this project's sandbox can reach {domain}.")
