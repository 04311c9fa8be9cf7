"""Handlers that lead into a thread's folder: a shell, the editor, and the project's server."""

from peon_tui.domain.basics import PeonError
from peon_tui.ui.desktop import shell as desktop_shell
from peon_tui.ui.desktop.external_editor import editor_command, run_editor
from peon_tui.ui.desktop.open_file import arguments_for
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.trust import ensure_trust
from peon_tui.ui.text.links import locate


async def shell(ctx: ActionContext, argument: str) -> None:
    place = await ctx.api.shells.workplace(ctx.pane.thread_id, ctx.pane.setup)
    if argument:
        await desktop_shell.run_in_terminal(ctx.window.app, place, argument)
    else:
        await desktop_shell.open_shell(ctx.window.app, place)
    ctx.panes.look_for_edits()


async def open_folder(ctx: ActionContext, argument: str) -> None:
    """Open the editor on the thread's folder, or on one of its files."""
    folder = (await ctx.api.shells.workplace(ctx.pane.thread_id, ctx.pane.setup)).folder
    path, line = locate(argument.removeprefix("@").strip('"') or ".", folder)
    files = ctx.api.files
    if not (await files.existing(folder, [path]) or await files.existing_folders([path])):
        raise PeonError(f"There is no {argument} in this thread's folder.")
    await run_editor(ctx.window.app, *arguments_for(editor_command(), path, line), folder=folder)
    ctx.panes.look_for_edits()


async def run(ctx: ActionContext, argument: str) -> None:
    pane, project = ctx.pane, ctx.pane.setup.project
    if not (await ctx.api.projects.config(project)).run or await ensure_trust(ctx, project):
        pane.input.perform("start_server")
