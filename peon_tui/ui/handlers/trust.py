"""Asks for trust in a project, before an action that runs its commands."""

from peon_tui.ui.dialogs.picker import Item
from peon_tui.ui.dialogs.preview import PreviewDialog
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.requests.trust import TrustForm
from peon_tui.ui.widgets.bar import styled


async def ensure_trust(ctx: ActionContext, project: str) -> bool:
    """Say whether the project is trusted, after asking if it is not."""
    projects = ctx.api.projects
    if await projects.is_trusted(project):
        return True
    form = TrustForm(project, await projects.config(project))
    answers = [Item(False, styled("Not now")), Item(True, styled("Trust it"))]
    if trusted := await ctx.ask(PreviewDialog(form.title, [form.body()], answers)):
        await projects.trust(project, form.config)
    return bool(trusted)
