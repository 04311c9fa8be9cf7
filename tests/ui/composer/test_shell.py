import shutil

import psutil

from tests.cli.conftest import is_gone
from tests.driving import said, start_thread


async def test_output_is_shown_and_goes_with_the_next_prompt(launch, core):
    async with launch() as user:
        await user.open()
        await user.type("!cat README.md; exit 3", "enter")
        await user.sees("❯ [Output of cat README.md; exit 3]")
        await user.sees("exit status 3")
        assert "A project." in user.screen
        await user.type(r"!printf 'a\033[2J[b\rdone'", "enter")
        await user.sees("[Output of printf")
        await user.type("Why?", "enter")
        [prompt] = await said(core, user.thread_id, "UserText")
        first, second, own = prompt.split("\n```\n\n")
        assert first.endswith("exit 3` (exit status 3). It printed:\n```text\nA project.")
        assert (second.rpartition("\n")[2], own) == ("done", "Why?")


async def test_output_cannot_attach_a_file(launch, core):
    async with launch() as user:
        await user.open()
        await user.type(r"!printf 'see \100key'", "enter")
        await user.sees("[Output of printf")
        await user.type("Why?", "enter")
        [prompt] = await said(core, user.thread_id, "UserText")
        assert "see \\@key" in prompt


async def test_output_can_be_left_out(launch, core):
    async with launch() as user:
        await user.open()
        await user.type("!echo private", "enter")
        await user.sees("[Output of")
        await user.press("ctrl+w", *"hi", "enter")
        assert await said(core, user.thread_id, "UserText") == ["hi"]


async def test_esc_stops_a_command_that_the_user_is_waiting_for(launch, core, project):
    async with launch() as user:
        await user.open(await start_thread(core, project, None))
        await user.type("!sleep 500 & echo $! > pid; echo begun$((1+1)); wait", "enter")
        await user.sees("begun2")
        child = psutil.Process(int((project / "pid").read_text()))
        await user.press("escape")
        await user.sees("stopped")
        assert is_gone(child.pid)


async def test_a_flood_keeps_its_end_and_says_so(launch):
    async with launch() as user:
        await user.open()
        await user.type("!seq 300000", "enter")
        await user.sees("[Output of")
        await user.sees("│ 300000")
        report = user.composer.buffer.draft.expanded()
        assert "earlier characters left out" in report
        assert len(report) < 51_000


async def test_output_goes_to_its_own_threads_draft(launch, core, project):
    async with launch() as user:
        first = await user.open(await start_thread(core, project, None))
        await user.type("!until test -e go; do sleep 0.02; done", "enter")
        await user.open()
        await user.until(lambda: "running" not in user.screen)
        (project / "go").touch()
        while not await core.store.recall(first, "draft"):
            await user.pilot.pause(0.02)
        assert user.draft == ""
        await user.open(first)
        assert user.draft.startswith("[Output of until")


async def test_a_missing_folder_is_named(launch, project):
    async with launch(size=(200, 24)) as user:
        await user.open()
        shutil.rmtree(project)
        await user.type("!ls", "enter")
        await user.sees("not started")
        await user.sees(str(project))
