import pytest

from tests.driving import said


@pytest.fixture
async def untrusted(core, project):
    await core.store.remember(str(project), "trust", None)


async def test_one_key_trusts_the_folder_and_sends_the_prompt(launch, core, untrusted):
    async with launch() as user:
        await user.type("hello", "enter")
        await user.open()
        await user.sees("Trust this folder?")
        assert (user.draft, await user.thread()) == ("hello", None)
        user.pause()
        await user.press("y")
        assert await said(core, user.thread_id, "UserText") == ["hello"]
        assert await core.projects.is_trusted(user.project)
        assert user.draft == ""


async def test_declining_keeps_the_prompt_and_starts_nothing(launch, core, adapter, untrusted):
    async with launch() as user:
        await user.open()
        await user.type("hello", "enter")
        user.pause()
        await user.press("enter", "n", "!")
        assert (user.draft, adapter.made("warm_up")) == ("hello!", [])
        assert not await core.projects.is_trusted(user.project)


async def test_typing_on_after_enter_trusts_nothing(launch, core, untrusted):
    async with launch() as user:
        await user.open()
        await user.press(*"hello", "enter")
        await user.press("y")
        assert not await core.projects.is_trusted(user.project)


async def test_commands_are_shown_and_asked_about_again_when_they_change(launch, project):
    settings = project / ".peon.toml"
    settings.write_text('setup = "make [b]\\u001b"')
    async with launch() as user:
        await user.open()
        await user.type("hello", "enter")
        await user.sees(r"setup: make [b]‹\x1b›")
        settings.write_text('setup = "other"')
        user.pause()
        await user.press("y")
        await user.sees("setup: other")
        assert (user.draft, await user.thread()) == ("hello", None)


async def test_a_mistake_in_the_settings_keeps_the_prompt(launch, project):
    (project / ".peon.toml").write_text("setpu = 'x'")
    async with launch() as user:
        await user.open()
        await user.type("hello", "enter")
        assert user.draft == "hello"
        assert "Did you mean setup?" in user.app.toasts[0]
