import asyncio
import subprocess
import sys
import threading

from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.ui.actions import runner
from peon_tui.ui.launch import Exit
from tests.driving import start_thread

FIRST_KEY = """
import asyncio, sys
from textual.events import Key
from peon_tui.config import Paths, load_config
from peon_tui.ui.app import PeonApp
from peon_tui.ui.launch import Launch
from tests.ui.headless import run_app
from tests.ui.user import User

class TypedInto(PeonApp):
    def on_load(self):
        self.post_message(Key("e", "e"))  # before any widget exists

async def main():
    app = TypedInto(load_config(Paths.of_user()), Launch(".", "scripted"), asyncio.Event().wait)
    async with run_app(app) as pilot:
        (user := User(pilot)).press(*"arly")
        await user.sees("❯ early")
        print(*{name.partition(".")[0] for name in sys.modules})

asyncio.run(main())
"""


def test_the_composer_takes_keys_before_anything_heavy_is_imported(home, pytestconfig):
    loaded = subprocess.check_output(
        [sys.executable, "-c", FIRST_KEY], cwd=pytestconfig.rootpath, text=True
    ).split()
    assert "textual" in loaded
    assert not {"pydantic", "aiosqlite", "markdown_it", "pygments", "psutil"} & set(loaded)


async def test_a_prompt_typed_before_the_store_opens_is_sent(open_app, core, adapter):
    opened = asyncio.Event()

    async def connect():
        await opened.wait()
        return core

    user = await open_app(connect=connect)
    user.enter("Fix it")
    user.press(*"and then")
    await user.sees("and then")
    opened.set()
    (session,) = await adapter.called("start_session")
    assert session.prompt.text == "Fix it"
    await user.sees("Working", "and then")


async def test_a_store_that_cannot_open_ends_the_app_with_the_reason(open_app):
    async def connect():
        raise PeonError("The store is from a newer peon.")

    user = await open_app(connect=connect)
    await user.until(lambda: user.app.return_value)
    assert str(user.app.return_value.error) == "The store is from a newer peon."


async def test_quit_works_while_the_store_is_still_opening(open_app):
    user = await open_app(connect=asyncio.Event().wait)
    user.press("ctrl+q")
    await user.until(lambda: user.app.return_value == Exit())


async def test_an_agent_named_on_the_command_line_is_in_the_first_frame(open_app):
    user = await open_app(connect=asyncio.Event().wait, agent_named=True)
    await user.sees("Tell scripted what to do")


async def test_keys_do_not_wait_for_ever_behind_a_slow_action(open_app, monkeypatch):
    monkeypatch.setattr(runner, "LONGEST_HOLD_SECONDS", 0.01)
    user = await open_app(connect=asyncio.Event().wait)
    user.press("ctrl+t", *"typed on")
    await user.sees("❯ typed on")


async def test_the_first_screen_says_what_to_do(open_app):
    user = await open_app(draft="A first draft", banner="A scripted demo", model="big", mode="plan")
    await user.sees("Tell scripted what to do", "A first draft", "A scripted demo", "big · plan")


async def test_a_narrow_pane_names_the_folder_rather_than_the_start_of_its_path(open_app, home):
    (folder := home / "code" / "clients" / "shop").mkdir(parents=True)
    user = await open_app((40, 24), folder=str(folder))
    await user.sees("what to do in shop")
    await user.pilot.resize_terminal(80, 24)
    await user.sees("what to do in ~/code/clients/shop")


async def test_continue_opens_the_latest_thread_even_past_a_pinned_one(open_app, threads):
    await threads.update(await threads.idle("Earlier"), pinned=True)
    latest = await threads.idle("Latest")
    assert (await open_app(resume=True)).app.pane.thread_id == latest


async def test_continue_keeps_to_the_folder(open_app, threads, project):
    (below := project / "docs").mkdir()
    await threads.update(there := await threads.idle("Below"), cwd=str(below))
    here = await threads.idle("At the root")
    assert (await open_app(resume=True, folder=str(below))).app.pane.thread_id == there != here


async def test_a_thread_is_opened_by_the_start_of_its_id(open_app, threads):
    thread_id = await threads.idle("Old work")
    user = await open_app(thread_id=thread_id[:6], mode="edits")
    await user.sees("Done.", "edits")


async def test_an_unknown_thread_ends_the_app_with_the_reason(open_app):
    user = await open_app(thread_id="zz")
    assert isinstance(error := user.app.return_value.error, ConfigError)
    assert 'No thread has the id "zz"' in str(error)


async def test_a_long_history_is_read_a_page_at_a_time(open_app, core, project):
    oldest = await start_thread(core, project, None, title="The oldest")
    await asyncio.gather(*(start_thread(core, project, None, title=f"T{n}") for n in range(100)))
    user = await open_app()
    assert len(user.app.cache.listed) < 100

    user.press("ctrl+t", *"oldest")
    await user.sees("The oldest")
    user.press("enter")
    await user.is_shown(oldest)


async def test_a_project_that_is_beyond_the_first_page_can_be_listed(open_app, core, project):
    (dormant := project.with_name("dormant")).mkdir()
    await start_thread(core, dormant, None, title="Long ago")
    await asyncio.gather(*(start_thread(core, project, None, title=f"T{n}") for n in range(60)))
    user = await open_app()
    await user.click("other projects…")
    await user.sees("dormant", "Long ago")
    await user.no_longer_sees("other projects…")


async def test_older_threads_are_listed_on_request(open_app, core, project):
    await asyncio.gather(*(start_thread(core, project, None, title=f"T{n}") for n in range(70)))
    user = await open_app()
    await user.click("older…")
    await user.until(lambda: len(user.app.cache.listed) == 70)
    await user.no_longer_sees("older…")


async def test_a_thread_chosen_before_the_rest_has_loaded_is_opened(open_app, core, threads):
    thread_id = await threads.idle("Old work")
    loaded = threading.Event()

    async def connect():
        return core

    user = await open_app(connect=connect, load_rest=loaded.wait)
    try:
        await user.click("Old work")
        assert not user.app.ready.is_set()
    finally:
        loaded.set()
    await user.is_shown(thread_id)
