"""Handlers that lead into a thread's folder: a shell, the editor, and the project's server."""

from peon_tui.domain.basics import PeonError
from peon_tui.domain.host_paths import split_host
from peon_tui.domain.shell_runs import port_environment
from peon_tui.ui.desktop import host_terminal
from peon_tui.ui.desktop import shell as desktop_shell
from peon_tui.ui.desktop.external_editor import editor_command, run_editor
from peon_tui.ui.desktop.open_file import arguments_for, open_file
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.handlers.trust import ensure_trust
from peon_tui.ui.text.links import locate


async def shell(ctx: ActionContext, argument: str) -> None:
    setup = ctx.cache.setup(thread_id := ctx.target or ctx.pane.thread_id)
    if split_host(setup.cwd)[0]:
        await _shell_on_host(ctx, thread_id, argument)
        return
    place = await ctx.api.shells.workplace(thread_id, setup)
    if argument:
        await desktop_shell.run_in_terminal(ctx.window.app, place, argument)
    else:
        await desktop_shell.open_shell(ctx.window.app, place)
    ctx.panes.look_for_edits()


async def _shell_on_host(ctx: ActionContext, thread_id: str, command: str) -> None:
    variables = port_environment(thread.port if (thread := ctx.cache.get(thread_id)) else None)
    script = command and desktop_shell.script_for(command)
    folder = ctx.cache.setup(thread_id).cwd
    await host_terminal.run_on_host(ctx.window.app, ctx.api, folder, script, variables)
    ctx.panes.look_for_edits()


async def open_folder(ctx: ActionContext, argument: str) -> None:
    """Open the editor on the thread's folder, or on one of its files."""
    if not (host := split_host(folder := ctx.pane.setup.cwd)[0]):
        folder = (await ctx.api.shells.workplace(ctx.pane.thread_id, ctx.pane.setup)).folder
    path, line = locate(argument.removeprefix("@").strip('"') or ".", folder)
    files = ctx.api.files
    if not (await files.existing(folder, [path]) or await files.existing_folders([path])):
        raise PeonError(f"There is no {argument} in this thread's folder.")
    if host:
        await open_file(ctx.window.app, ctx.api, path, line)
    else:
        arguments = arguments_for(editor_command(), path, line)
        await run_editor(ctx.window.app, *arguments, folder=folder)
    ctx.panes.look_for_edits()


async def run(ctx: ActionContext, argument: str) -> None:
    pane, project = ctx.pane, ctx.pane.setup.project
    if not (await ctx.api.projects.config(project)).run or await ensure_trust(ctx, project):
        pane.input.perform("start_server")


async def open_server(ctx: ActionContext, argument: str) -> None:
    """Open the address of the command on show, or else of the thread's newest server."""
    pane, outputs = ctx.pane, ctx.cache.shell_outputs
    # A thread that has had no prompt is not stored, so only this window knows its commands.
    own = [output for output in outputs.running if output.thread_id == pane.thread_id]
    runs = [output.run for output in own if output is outputs.shown.get(pane.thread_id)]
    runs += reversed(pane.thread.shell_runs if pane.thread else [output.run for output in own])
    if not (url := next((run.url for run in runs if run and run.url), "")):
        raise PeonError("No server is running in this thread. /run starts the project's.")
    await host_terminal.open_server(ctx.window.app, ctx.api, pane.setup.cwd, url)
