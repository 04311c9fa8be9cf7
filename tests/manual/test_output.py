"""What the manual shows peon printing or sending, compared with the real thing."""

import asyncio
import json
import shlex
from dataclasses import replace
from datetime import datetime
from subprocess import PIPE, STDOUT

import time_machine

from peon_tui import __version__
from peon_tui.cli import parser
from peon_tui.cli.commands import usage
from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import Subagent
from peon_tui.domain.commands import CreateThread
from peon_tui.domain.limits import LimitWindow, PlanLimits
from peon_tui.domain.state import Setup
from peon_tui.domain.turns import Usage
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.pane.pull_request_line import pull_request_line
from peon_tui.wiring.local_api import open_local_api
from tests.cli.conftest import PEON
from tests.git.repos import Repo
from tests.github import GitHub, comment, job
from tests.landing import until, working_on
from tests.manual.pages import example, runs
from tests.ui.threads import Threads


def exchanges(example):
    """Each command of a console example, and what it prints."""
    return [part.split("\n", 1) for part in f"\n{example.text.rstrip()}".split("\n$ ")[1:]]


def march(day, hour, minute=0):
    """A local time in a month whose 15th is a Monday."""
    return datetime(2027, 3, day, hour, minute).timestamp()


@runs(example("limits", "$ peon usage"))
async def test_usage(core, adapter, config, project, capsys, example):
    now, threads = march(15, 14, 2), Threads(core, adapter, project)
    windows = (
        LimitWindow(name="5h", used_percent=62, resets_at=march(15, 16, 30)),
        LimitWindow(name="week", used_percent=18, resets_at=march(18, 9)),
    )
    limits = pe.LimitsReported(limits=PlanLimits(at=now, plan="Claude Max", windows=windows))
    for moment, tokens in {march(1, 12): 6_700_000, march(12, 12): 2_690_000, now: 410_000}.items():
        spent = pe.UsageReported(usage=Usage(input=tokens, cost=tokens * 4e-6))
        with time_machine.travel(moment, tick=False):
            await threads.idle("Go", *[limits] * (moment == now), spent, agent="claude")
    [(command, shown)] = exchanges(example)

    with time_machine.travel(march(15, 15), tick=False):
        await asyncio.to_thread(usage.run, parser.parse(shlex.split(command)[1:]), config)

    assert capsys.readouterr().out == f"{shown}\n"


@runs(example("tasks", "$ peon tasks"))
async def test_tasks(newcomer, core, adapter, project, example):
    thread_id = await Threads(core, adapter, project).working("Go", agent="claude")
    subagent = Subagent(id="a6564eb8", name="Study the parser", steps=3, tokens=12_000)
    server = pe.BackgroundChanged(tasks=("npm run dev",), ids=("bq81x0k2",))
    adapter.feed(thread_id, server, pe.SubagentsChanged(subagents=(subagent,)))
    await until(core, thread_id, lambda thread: thread.turn.subagents)

    async def stop_when_asked():
        assert await adapter.called("stop_task") == [thread_id, "bq81x0k2"]
        adapter.feed(thread_id, pe.BackgroundChanged(tasks=()))

    stopping = asyncio.create_task(stop_when_asked())
    for command, shown in exchanges(example):
        command = command.replace("3f2a", thread_id[:4])
        process = await asyncio.create_subprocess_shell(command, stdout=PIPE, stderr=STDOUT)
        assert (await process.communicate())[0].decode() == f"{shown}\n"
    await stopping


@runs(example("pull-requests", "PR #42"))
async def test_a_pull_requests_line(core, config, project, tmp_path, monkeypatch, example):
    github = GitHub(tmp_path / "github").stand_in(monkeypatch)
    github.host(project)
    for _ in range(41):
        github.create("earlier", "Earlier", "").state = "CLOSED"
    thread_id, _ = await working_on(core, Repo(project), "task", {"new.txt": "new\n"})
    await core.pull_requests.push(
        thread_id, await core.pull_requests.preview_push(thread_id), "New"
    )
    github.set_jobs(pull := github.pulls[-1], job("test", "FAILURE"))
    pull.comments = [comment("1", "Why?")]
    pull.reviews = [comment("2", "Add a test.", state="CHANGES_REQUESTED")]

    polled = await core.pull_requests.refresh(thread_id)

    line = pull_request_line(polled, Keymap.of(config), has_worktree=True)
    assert f"{line.plain}\n" == example.text


@runs(example("notify", '"event": "finished"'))
async def test_a_notice(core, config, adapter, project, tmp_path, example):
    shown, file = json.loads(example.text), tmp_path / "notice"
    notifying = replace(config, notify=("sh", "-c", f"cat > {file}"))
    async with open_local_api(notifying, adapter.build) as owner:
        thread_id = await Threads(owner, adapter, project).unread(shown["title"])

    sent = json.loads(file.read_text())
    assert sent == shown | {"thread_id": thread_id, "project": str(project), "host": sent["host"]}


@runs(example("serve", "→"))
async def test_a_call_on_the_wire(core, project, example):
    call, result = (json.loads(line[2:]) for line in example.text.splitlines())
    thread_id = call["body"]["thread_id"]
    setup = Setup(project=str(project), cwd=str(project), agent="scripted")
    await core.engine.dispatch(CreateThread(thread_id=thread_id, setup=setup))
    server = await asyncio.create_subprocess_exec(*PEON, "serve", stdin=PIPE, stdout=PIPE)

    for message in ({"peon": __version__}, call):
        server.stdin.write(f"{json.dumps(message)}\n".encode())

    assert json.loads(await server.stdout.readline()) == {"peon": __version__}
    assert json.loads(await server.stdout.readline()) == result
    server.stdin.close()
    assert await server.wait() == 0
    await until(core, thread_id, lambda thread: thread.title == call["body"]["title"])
