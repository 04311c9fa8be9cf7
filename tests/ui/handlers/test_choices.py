import asyncio
from dataclasses import replace

import pytest

from peon_tui.domain.agents import AgentProfile, Capabilities, Model
from peon_tui.ui.pane import view
from tests.ui.threads import approval

MODELS = (Model(id="small"), Model(id="large", name="Large [1m]", efforts=("low", "high")))


async def test_models_and_efforts_are_those_that_the_agent_lists(open_app, adapter):
    user = await open_app()
    user.enter("/model")
    (session,) = await adapter.called("warm_up")
    await user.sees("Default")
    adapter.listener.described(session, AgentProfile(capabilities=Capabilities(), models=MODELS))
    await user.click("Large [1m]")
    await user.sees("scripted · large · ask")
    user.enter("/effort max")
    await user.sees('no effort "max"')
    user.enter("/effort high")
    await user.sees("scripted · large · high · ask")
    user.enter("/model small")
    await user.sees("scripted · small · ask")


async def test_shift_tab_cycles_the_declared_modes_and_never_reaches_full(open_app, adapter):
    adapter.capabilities = Capabilities(modes=("ask", "edits", "full"))
    user = await open_app()
    for mode in ("edits", "ask", "edits"):
        user.press("shift+tab")
        await user.sees(f"default model · {mode}")
    user.enter("/mode plan")
    await user.sees("scripted has no plan mode.")
    user.enter("/mode full")
    await user.sees("default model · full")


async def test_a_mode_chosen_just_before_enter_applies_to_that_prompt(open_app, adapter):
    user = await open_app()
    user.press(*"Look only", "shift+tab", "enter")
    assert (await adapter.called("start_session"))[0].mode == "plan"


async def test_cycling_past_edits_approves_nothing(open_app, threads, adapter, monkeypatch):
    thread_id, edit = await threads.working("Work"), approval()
    adapter.feed(thread_id, edit.but(request=edit.request.but(routine_edit=True)))
    await threads.become(thread_id, lambda thread: thread.requests)
    user = await open_app(thread_id=thread_id)

    for mode in ("plan", "edits", "ask", "plan"):
        user.press("shift+tab")
        await user.sees(f"default model · {mode}")
    assert user.app.pane.thread.requests

    monkeypatch.setattr(view, "MODE_PAUSE_SECONDS", 0.01)
    user.press("shift+tab")
    await threads.become(thread_id, lambda thread: thread.mode == "edits" and not thread.requests)


@pytest.mark.parametrize(("mode", "next_time"), [("edits", "edits"), ("full", "ask")])
async def test_choices_are_remembered_but_never_full(open_app, core, project, mode, next_time):
    user = await open_app(model="large", mode=mode)
    user.enter("Work")
    await user.sees("Working")
    user.press("ctrl+n")
    await user.sees("New thread", f"scripted · large · {next_time}")


class TestWithTwoAgents:
    @pytest.fixture
    def config(self, config):
        return replace(config, agents={**config.agents, "other": config.agents["scripted"]})

    async def test_the_agent_is_remembered_unless_one_is_named(self, open_app, core, project):
        user = await open_app(model="large")
        user.enter("/agent")
        await user.click("other")
        await user.sees("other · default model")
        while not await core.store.recall(str(project), "choices"):
            await user.catches_up()
        assert (await open_app()).app.pane.setup.agent == "other"
        assert (await open_app(agent_named=True)).app.pane.setup.agent == "scripted"

    async def test_no_agent_is_named_until_the_store_has_said_which(self, open_app, core, project):
        await core.store.remember(str(project), "choices", {"agent": "other"})
        opened = asyncio.Event()

        async def connect():
            await opened.wait()
            return core

        def tips():
            return [line for line in user.lines() if "choose the agent" in line]

        (folder := project / "a-name-that-makes-the-widest-line").mkdir()
        user = await open_app(connect=connect, folder=str(folder))
        await user.sees("Tell the agent what to do")
        before = tips()
        assert "scripted" not in user.text()
        opened.set()
        await user.sees("Tell other what to do")
        assert tips() == before

    async def test_an_agent_that_is_not_installed_says_how_to_get_it(self, open_app):
        user = await open_app()
        user.enter("/agent codex")
        await user.sees("codex is not installed")


async def test_the_theme_is_previewed_and_remembered_from_the_first_frame(open_app):
    user = await open_app()
    user.press("ctrl+p", *"theme", "enter")
    await user.sees("peon-light")
    user.press("down")
    await user.until(lambda: user.app.theme == "peon-light")
    user.press("escape")
    await user.until(lambda: user.app.theme == "peon-dark")
    user.enter("/theme terminal")
    await user.until(lambda: user.app.theme == "terminal")
    app = user.app
    assert type(app)(app.config, app.launch, None).theme == "terminal"


async def test_a_new_thread_can_ask_for_a_worktree(open_app, adapter, project):
    user = await open_app()
    user.enter("/worktree")
    await user.sees("ask · new worktree")
    user.enter("Fix the docs")
    await user.sees("⎇ peon/fix")
    assert str((await adapter.called("start_session"))[0].cwd) != str(project)


async def test_a_question_mark_opens_help_only_in_an_empty_composer(open_app):
    user = await open_app()
    user.press("?")
    await user.sees("Help", "Ctrl+N")
    user.press("escape")
    await user.no_longer_sees("Help")
    user.press(*"why?")
    await user.sees("why?")
