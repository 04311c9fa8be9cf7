import subprocess
import sys

from peon_tui.domain.agents import Capabilities, Todo
from peon_tui.domain.provider_events import Error, TodosChanged, TurnComplete
from tests.driving import at_rest, said, start_thread


async def queued(user):
    return [prompt.text for prompt in (await user.thread()).queue]


def test_the_composer_loads_without_the_heavy_libraries():
    script = "import sys, peon_tui.ui.input_area.view; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"pydantic", "aiosqlite", "markdown_it", "pygments"} & set(loaded)


async def test_the_first_enter_creates_the_thread_with_the_prompt_as_typed(launch, core):
    async with launch() as user:
        await user.open()
        await user.type("Fix [/src/x] and list[int] [b")
        assert "❯ Fix [/src/x] and list[int] [b" in user.screen
        assert await user.thread() is None
        await user.press("enter")
        assert await said(core, user.thread_id, "UserText") == ["Fix [/src/x] and list[int] [b"]
        assert user.draft == ""


async def test_keys_and_enter_before_the_core_exists_are_kept(launch, core):
    async with launch() as user:
        await user.press(*"first", "enter", *"second", "enter", *"thi")
        await user.open()
        assert await said(core, user.thread_id, "UserText") == ["first"]
        assert await queued(user) == ["second"]
        assert user.draft == "thi"


async def test_three_ways_to_start_a_new_line(launch, core):
    async with launch() as user:
        await user.open()
        await user.press("a", "ctrl+j", "b", "shift+enter", "c", "\\", "enter", "d", "enter")
        assert await said(core, user.thread_id, "UserText") == ["a\nb\nc\nd"]


async def test_enter_with_nothing_typed_does_nothing(launch):
    async with launch() as user:
        await user.open()
        await user.press("enter", " ", "enter")
        assert (await user.thread(), user.app.toasts) == (None, [])


async def test_sending_can_be_rebound(launch, core):
    async with launch(keys={"send": ("f2",), "newline": ("enter",)}) as user:
        await user.open()
        await user.press("a", "enter", "b", "f2")
        assert await said(core, user.thread_id, "UserText") == ["a\nb"]


async def test_typing_warms_the_agent_up(launch, adapter):
    async with launch() as user:
        await user.open()
        await user.type("he")
        [config] = await adapter.called("warm_up")
        assert config.thread_id == user.thread_id


async def test_a_refused_prompt_returns_with_the_reason(launch, monkeypatch):
    monkeypatch.setattr("peon_tui.domain.rules.decider.MAX_PROMPT_CHARACTERS", 4)
    async with launch() as user:
        await user.open()
        await user.press(*"too long", "enter", *"longer", "enter", *"next")
        assert user.draft == "too long\nlonger\nnext"
        assert "the limit is 4" in user.app.toasts[0]


async def test_a_queued_prompt_is_shown_and_can_be_edited(launch, core, project):
    async with launch() as user:
        await user.open(await start_thread(core, project))
        await user.press(*"one [b", "enter", *"two", "enter")
        await user.sees("» 2 queued · ↑ edit\n  ↳ one [b\n  ↳ two")
        await user.press("up")
        await user.type("!", "enter")
        assert await queued(user) == ["one [b", "two!"]
        await user.click("↳ one")
        assert (user.draft, await queued(user)) == ("one [b", ["two!"])


async def test_an_interrupt_returns_the_queue_to_the_composer(launch, core, project):
    async with launch() as user:
        await user.open(await start_thread(core, project))
        await user.press(*"one", "enter", *"two", "enter", *"three")
        await user.press("escape")
        thread = await at_rest(core, user.thread_id)
        assert (thread.outcome, thread.queue) == ("interrupted", ())
        assert user.draft == "one\ntwo\nthree"


async def test_a_paused_queue_says_so_and_enter_resumes_it(launch, core, project, adapter):
    async with launch() as user:
        await user.open(await start_thread(core, project))
        await user.type("later", "enter")
        adapter.feed(user.thread_id, Error(message="No."))
        await user.sees("Queue paused, 1 waiting · enter resume")
        await user.press("enter")
        assert await said(core, user.thread_id, "UserText") == ["Fix it", "later"]


async def test_steering_reaches_the_running_turn(launch, core, project, adapter):
    async with launch() as user:
        await user.open(await start_thread(core, project))
        await adapter.called("start_session")
        await user.type("go left", "ctrl+s")
        _, prompt = await adapter.called("steer")
        assert (prompt.text, user.app.toasts) == ("go left", [])


async def test_without_steering_the_prompt_goes_first_and_says_so(launch, core, project, adapter):
    adapter.capabilities, adapter.takes_steers = Capabilities(), False
    async with launch() as user:
        await user.open(await start_thread(core, project))
        await user.press(*"later", "enter", *"now", "ctrl+s")
        assert await queued(user) == ["now", "later"]
        assert "cannot be steered" in user.app.toasts[0]
        assert "steers" not in user.screen


async def test_todos_show_until_all_are_done(launch, core, project, adapter):
    def todos(*states):
        items = (Todo(text=f"Step [{n}]", state=state) for n, state in enumerate(states))
        return TodosChanged(todos=tuple(items))

    async with launch() as user:
        await user.open(await start_thread(core, project))
        adapter.feed(user.thread_id, todos("done", "done", "active", "pending", "pending"))
        await user.sees("✓ Step [1]\n  ▸ Step [2]  2 of 5 done\n  ○ Step [3]\n\n")
        await user.click("Step [2]")
        await user.sees("Step [4]")
        adapter.feed(user.thread_id, todos(*["done"] * 5), TurnComplete())
        await user.until(lambda: "Step" not in user.screen)
