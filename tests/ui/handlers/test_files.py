"""Servers, shells and the editor, in a thread's folder."""

import pytest

from peon_tui.api.shells import Workplace
from peon_tui.domain.shell_runs import served_address
from peon_tui.ui.desktop.shell import needs_terminal, split_command


async def test_servers_outlast_esc_and_ctrl_c_and_are_stopped_in_tasks(
    open_app, threads, core, project
):
    (project / ".peon.toml").write_text("run = 'echo up on $PEON_PORT; sleep 600'")
    await core.projects.trust(str(project))
    user = await open_app((80, 24), thread_id=(thread_id := await threads.working("Go")))
    user.enter("/run")
    await user.sees("up on 4", "Open http://localhost:4")
    user.enter("!echo second$((1+1)); sleep 600")
    await user.sees("second2", "1 in background")

    user.press(*"a draft", "ctrl+c", "escape")
    thread = await threads.become(thread_id, lambda thread: not thread.busy)
    assert (len(thread.shell_runs), user.app.pane.input.draft.text) == (2, "")

    user.enter("/tasks")
    await user.click("server · http://localhost:4")
    await user.click("Show its output")
    await user.sees("up on 4", "/tasks to stop")
    user.enter("/tasks")
    await user.click("server · http://localhost:4")
    await user.click("Stop it")
    await user.sees("stopped")
    [left] = (await core.threads.get(thread_id)).shell_runs
    assert not left.server

    user.press("ctrl+q")
    await user.sees("which will be stopped", "echo second")


async def test_the_preview_of_a_merge_names_a_server(open_app, threads):
    user = await open_app(thread_id=await threads.idle("Go", wants_worktree=True))
    user.enter("!echo begun$((1+1)); sleep 600")
    await user.sees("begun2")
    user.press("f8")
    await user.sees("Land ", "which will be stopped")


async def test_the_editor_and_the_shell_start_in_the_worktree(
    open_app, threads, core, tmp_path, monkeypatch
):
    log, program = tmp_path / "log", tmp_path / "vim"
    program.write_text(f'#!/bin/sh\necho "$PWD $PEON_PORT $*" >> {log}\n')
    program.chmod(0o755)
    log.touch()
    for name in ("VISUAL", "SHELL"):
        monkeypatch.setenv(name, str(program))
    thread = await core.threads.get(await threads.idle("Go", wants_worktree=True))
    user = await open_app(thread_id=thread.id)

    for count, line in enumerate(["/shell", f"!{program} a", "/open README.md:1"], 1):
        user.enter(line)
        await user.until(lambda count=count: log.read_text().count("\n") == count)

    here, port = thread.cwd, thread.port
    assert log.read_text() == f"{here} {port} \n{here} {port} a\n{here}  +1 {here}/README.md\n"
    user.enter("/open nothing")
    await user.sees("There is no nothing")


@pytest.mark.parametrize(
    "command", ["vim", "TERM=xterm /bin/nano a b", "git add -p src", "git commit", "python3"]
)
def test_commands_that_need_the_terminal(command):
    assert needs_terminal(command)


@pytest.mark.parametrize(
    "command", ["vite", "man ls | head", "git commit -m x", "python3 a.py", "echo vim"]
)
def test_commands_that_do_not(command):
    assert not needs_terminal(command)


def test_tmux_is_given_the_folder_literally(monkeypatch):
    monkeypatch.setenv("TMUX", "socket")
    assert "/a/##(date);/" in split_command(Workplace("/a/#(date);", {}), "sh", (80, 24))


@pytest.mark.parametrize(
    ("size", "tmux", "zellij"),
    [
        ((120, 24), "-h", "--direction=right"),
        ((80, 60), "-v", "--direction=down"),
        ((44, 24), "-Z", "--floating"),
    ],
)
def test_a_split_leaves_peon_room(monkeypatch, size, tmux, zellij):
    monkeypatch.setenv("ZELLIJ", "0")
    monkeypatch.setenv("TMUX", "socket")
    monkeypatch.setenv("TERM_PROGRAM", "tmux")
    assert tmux in split_command(Workplace("/a", {}), "sh", size)
    monkeypatch.delenv("TMUX")
    assert zellij in split_command(Workplace("/a", {}), "sh", size)


def test_an_editors_terminal_does_not_split_the_tmux_that_started_the_editor(monkeypatch):
    monkeypatch.delenv("ZELLIJ", raising=False)
    monkeypatch.setenv("TMUX", "socket")
    monkeypatch.setenv("TERM_PROGRAM", "vscode")
    assert split_command(Workplace("/a", {}), "sh", (120, 40)) == []


@pytest.mark.parametrize("option", ["", " --wait", " -w"])
async def test_an_editor_with_a_window_is_waited_for_only_when_peon_reads_the_file(
    open_app, tmp_path, monkeypatch, project, option
):
    log, program = tmp_path / "log", tmp_path / "pycharm"
    program.write_text(f'#!/bin/sh\necho "$*" >> {log}\n')
    program.chmod(0o755)
    log.touch()
    monkeypatch.setenv("VISUAL", f"{program}{option}")
    user = await open_app()
    user.enter("/open README.md:1")
    await user.until(lambda: log.read_text() == f"--line 1 {project}/README.md\n")
    user.app.pane.input.perform("edit_draft")
    await user.until(lambda: "\n--wait /" in log.read_text())


@pytest.mark.parametrize(
    ("output", "address"),
    [
        (
            "Local: \x1b[36mhttp://localhost:\x1b[1m5173\x1b[22m/\x1b[39m\n",
            "http://localhost:5173/",
        ),
        ("Serving HTTP on :: port 80 (http://[::]:8000/) ...", "http://localhost:8000/"),
        ("Up at http://0.0.0.0:4010.\n", "http://localhost:4010"),
        ("http://localhost:40", ""),
        ("http://localhost:80@example.com/\n", ""),
    ],
)
def test_the_address_that_a_server_prints(output, address):
    assert served_address(output) == address


async def test_a_template_is_offered_and_sent(open_app, adapter, project):
    (project / ".peon/prompts").mkdir(parents=True)
    (project / ".peon/prompts/explain.md").write_text("Explain $ARGUMENTS simply.")
    user = await open_app()
    user.press(*"/expla")
    await user.sees("template · Explain $ARGUMENTS simply.")
    user.press("tab", *"the parser", "enter")
    await user.sees("❯ Explain the parser simply.")


async def test_commands_outlive_their_pane_and_show_in_the_next(open_app, threads, core, project):
    thread_id = await threads.idle("Go")
    user = await open_app()
    panes = user.app.context.panes
    await panes.add_pane(thread_id)
    user.enter("!echo up$((1+1)); until test -e go; do sleep 0.05; done; echo end$((1+2))")
    await user.sees("up2")
    await panes.close_thread_in(user.app.pane)
    await user.no_longer_sees("up2")
    assert (await core.threads.get(thread_id)).shell_runs

    await panes.open(thread_id)
    await user.sees("up2", "running")
    (project / "go").touch()
    await user.sees("end3", "exit status 0", "[Output of")


async def test_a_command_in_a_thread_without_a_prompt_is_found_again(open_app, threads):
    thread_id = await threads.idle("Go")
    user = await open_app()
    user.enter("!echo up$((1+1)); sleep 600")
    await user.sees("up2")
    await user.app.context.panes.open(thread_id)
    await user.no_longer_sees("up2")
    await user.app.context.panes.open_new()
    await user.sees("up2")
    user.press("ctrl+q")
    await user.sees("which will be stopped")
