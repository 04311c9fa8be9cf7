"""Handlers that show what runs in a thread: its tasks, and its agent's MCP servers."""

from peon_tui.domain.agents import AgentProfile, McpServer
from peon_tui.domain.background_tasks import BackgroundTask
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.tasks import Tasks
from peon_tui.ui.desktop import clipboard
from peon_tui.ui.desktop.host_terminal import open_server
from peon_tui.ui.dialogs.picker import ChoiceDialog, Item, Picker
from peon_tui.ui.handlers.context import ActionContext
from peon_tui.ui.text import formatting
from peon_tui.ui.widgets.bar import MUTED, dotted, styled

_SERVER_MARKS = {
    "connected": ("●", "$text-success"),
    "starting": ("◌", MUTED),
    "needs_login": ("◆", "$text-warning"),
    "failed": ("✗", "$text-error"),
    "disabled": ("○", MUTED),
}


async def background(ctx: ActionContext, argument: str) -> None:
    """List the thread's tasks as they change, and stop the one that is chosen."""
    thread = ctx.visible_thread()
    if not (tasks := await ctx.api.tasks.running(thread.id)):
        if not (await ctx.api.agents.profile(thread.agent, thread.project)).capabilities.background:
            raise PeonError(f"{thread.agent} does not say what it leaves running.")
        raise PeonError("The agent has nothing running in the background.")
    picker = Picker("Background tasks", _task_items(tasks), empty="Nothing.", verb="choose")

    async def refresh() -> None:
        picker.replace_items(_task_items(await ctx.api.tasks.running(thread.id)))

    refreshes = Tasks()
    stop_listening = ctx.cache.listen(
        lambda commit: refreshes.spawn(refresh()) if commit.thread_id == thread.id else None
    )
    try:
        chosen = await ctx.ask(picker)
    finally:
        stop_listening()
        await refreshes.cancel()
    if chosen is None:
        return
    task_id, text = chosen.id, chosen.text
    if chosen.kind in ("shell", "server"):
        await _act_on_command(ctx, thread.id, chosen)
        return
    # The list may have moved under the cursor, and a stopped task cannot be brought back.
    answers = [Item(False, styled("Keep it running")), Item(True, styled("Stop it", "$text-error"))]
    if not task_id or await ctx.ask(ChoiceDialog("Stop this task?", text, answers)):
        await ctx.api.tasks.stop(thread.id, task_id)
        ctx.window.notify("The task has stopped.")


async def _act_on_command(ctx: ActionContext, thread_id: str, task: BackgroundTask) -> None:
    answers = [Item("show", styled("Show its output"))]
    if task.url:
        answers.append(Item("open", styled(f"Open {task.url}")))
    answers.append(Item("stop", styled("Stop it", "$text-error")))
    match await ctx.ask(ChoiceDialog("Running", task.text, answers)):
        case "show" if not ctx.pane.input.show_output(task.id):
            raise PeonError("Its output is in the terminal where it was started.")
        case "open":
            await open_server(ctx.window.app, ctx.api, ctx.cache.setup(thread_id).cwd, task.url)
        case "stop":
            await ctx.api.tasks.stop(thread_id, task.id)


async def mcp(ctx: ActionContext, argument: str) -> None:
    """List the agent's MCP servers as they start, and offer the remedy for the one chosen."""
    thread_id, setup = ctx.pane.thread_id, ctx.pane.setup
    known = await ctx.api.agents.profile(setup.agent, setup.project)
    if argument:
        if all(command.name != "mcp" for command in known.commands):
            raise PeonError("/mcp takes no argument here. Choose a server from its list.")
        await ctx.api.turns.send(ctx.visible_thread().id, Prompt(text=f"/mcp {argument}"))
        return
    servers: dict[str, McpServer] = {}

    def items(profile: AgentProfile) -> list[Item[str]]:
        servers.update((server.name, server) for server in profile.mcp_servers or ())
        return list(map(_server_item, profile.mcp_servers or ()))

    empty = "None listed. Not every agent lists them."
    picker = Picker(f"MCP servers of {setup.agent}", items(known), empty=empty, verb="open")

    async def refresh() -> None:
        # The profile that was heard may be another project's.
        picker.replace_items(items(await ctx.api.agents.profile(setup.agent, setup.project)))

    refreshes = Tasks()
    stop_listening = ctx.api.agents.on_profile(lambda *_: refreshes.spawn(refresh()))
    ctx.api.agents.warm_up(thread_id, setup)
    try:
        name = await ctx.ask(picker)
    finally:
        stop_listening()
        await refreshes.cancel()
    if name is None:
        return
    match await ctx.ask(_server_dialog(server := servers[name], setup.agent)):
        case "copy":
            await clipboard.copy(ctx.window.app, server.sign_in)
        case "restart":
            await ctx.api.agents.restart(thread_id, setup)
            await mcp(ctx, "")


def _task_items(tasks: list[BackgroundTask]) -> list[Item[BackgroundTask]]:
    return [
        Item(
            task,
            styled(formatting.first_line(task.text)),
            dotted(
                [
                    styled(task.kind, MUTED),
                    styled(task.url or formatting.progress(task.progress), MUTED),
                ]
            ),
        )
        for task in tasks
    ]


def _server_item(server: McpServer) -> Item[str]:
    mark, style = _SERVER_MARKS[server.state]
    label = styled(mark, style) + " " + styled(server.name)
    return Item(server.name, label, styled(formatting.server_state(server), MUTED))


def _server_dialog(server: McpServer, agent: str) -> ChoiceDialog[str]:
    answers = [
        Item("close", styled("Close")),
        Item("restart", styled(f"Restart {agent} to reconnect")),
    ]
    text = server.error or f"{formatting.server_state(server).capitalize()}."
    if server.sign_in:
        text = f"Sign in from a shell in this folder, then reconnect:\n\n{server.sign_in}"
        answers[0] = Item("copy", styled("Copy the command"))
    return ChoiceDialog(server.name, text, answers)
