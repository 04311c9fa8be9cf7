import subprocess

import pytest

from peon_tui.domain.agents import AgentProfile, SlashCommand
from peon_tui.ui.composer.mentions import PathIndex, mentioned_names
from tests.driving import said, start_thread


async def test_the_menu_lists_peons_commands_and_the_agents(launch, core, adapter):
    async with launch() as user:
        await user.open()
        await user.type("/re")
        [config] = await adapter.called("warm_up")
        commands = SlashCommand(name="review", description="Look [b"), SlashCommand(name="rename")
        profile = AgentProfile(capabilities=adapter.capabilities, commands=commands)
        adapter.listener.described(config, profile)
        await user.sees("▸ /rename  Rename the thread\n  /review  scripted · Look [b\n  enter")
        await user.press("down", "enter")
        assert await said(core, user.thread_id, "UserText") == ["/review"]


async def test_peons_commands_go_to_the_app(launch):
    async with launch() as user:
        await user.open()
        await user.press(*"/ren", "tab", *"A [b] title", "enter", *"/n", "enter")
        assert user.app.commands == [("rename", "A [b] title"), ("new", "")]
        await user.type("/att", "enter")
        assert (user.draft, await user.thread()) == ("/attach ", None)


async def test_a_prompt_that_starts_with_a_path_is_a_prompt(launch, core, project):
    async with launch() as user:
        await user.open(await start_thread(core, project))
        prompts = ["/src/x.py is slow", "/new/x.py", "/tmp"]
        for prompt in prompts:
            await user.type(prompt, "enter")
        assert [prompt.text for prompt in (await user.thread()).queue] == prompts
        assert user.app.commands == []


@pytest.mark.parametrize("slip", ["/renmae A title", "/Rename A title", "/atach"])
async def test_a_misspelt_command_is_a_prompt_only_when_sent_again(launch, core, project, slip):
    async with launch() as user:
        await user.open(await start_thread(core, project))
        await user.type(slip, "enter")
        assert (user.draft, len((await user.thread()).queue)) == (slip, 0)
        await user.press("enter")
        assert [prompt.text for prompt in (await user.thread()).queue] == [slip]
        assert user.app.commands == []


async def test_esc_closes_the_menu_and_a_second_does_not_interrupt(launch, core, project):
    async with launch() as user:
        await user.open(await start_thread(core, project))
        await user.type("/")
        await user.sees("New thread")
        await user.press("escape", "escape", "n")
        await user.until(lambda: "New thread" not in user.screen)
        assert (await user.thread()).turn


async def test_a_mention_completes_and_names_its_file(launch, project, adapter):
    (project / "src").mkdir()
    for name in "src/retry [b].py", "src/retry.log", "src/re\x1b[2Jtry":
        (project / name).touch()
    (project / ".gitignore").write_text("*.log\n")
    async with launch() as user:
        await user.open()
        await user.type("See @rtry")
        await user.sees("▸ src/retry [b].py\n  tab")
        await user.press("enter", *"and @READ", "tab", *"me@README.md", "enter")
        [config] = await adapter.called("start_session")
        assert config.prompt.text == 'See @"src/retry [b].py" and @README.md me@README.md'
        assert config.prompt.files == (f"{project}/src/retry [b].py", f"{project}/README.md")


async def test_a_new_file_is_offered_and_a_deleted_one_is_not(launch, project):
    async with launch() as user:
        await user.open()
        await user.type("@")
        await user.sees("README.md")
        (project / "README.md").rename(project / "later.md")
        await user.type(" @")
        await user.sees("▸ later.md\n  tab")
        await user.click("later.md")
        assert user.draft == "@ @later.md "


async def test_enter_leaves_the_name_of_an_ignored_file_as_typed(launch, core, project):
    for name in ".gitignore", ".env", ".env.example":
        (project / name).write_text(".env\n")
    async with launch() as user:
        await user.open()
        await user.type("@.env")
        await user.sees("▸ .env.example")
        await user.press("enter")
        assert await said(core, user.thread_id, "UserText") == ["@.env"]


async def test_mentions_work_outside_git(launch, tmp_path):
    (tmp_path / "plain/deep").mkdir(parents=True)
    (tmp_path / "plain/deep/a.txt").touch()
    async with launch() as user:
        user.project = str(tmp_path / "plain")
        await user.open()
        await user.type("@de")
        await user.sees("▸ deep/\n  deep/a.txt")


async def test_listing_runs_no_command_of_the_repositorys(launch, project, tmp_path):
    hook = f"touch {tmp_path}/ran; false"
    subprocess.run(["git", "config", "core.fsmonitor", hook], cwd=project, check=True)
    (project / "untracked").touch()
    async with launch() as user:
        await user.open()
        await user.type("@")
        await user.sees("untracked")
    assert not (tmp_path / "ran").exists()


async def test_names_outrank_paths_which_outrank_scattered_letters():
    ranked = ["z/App.py", "src/app.py", "a/wrapper.py", "a_p_p.py", "a/p/p.py"]
    index = PathIndex([*reversed(ranked), "other.py"])
    assert [path for path in await index.search("app") if path.endswith(".py")] == ranked
    assert await index.search("[^\\]-") == []


async def test_only_files_that_exist_are_mentioned(api, tmp_path):
    (tmp_path / "a.py").touch()
    text = f"Look (@a.py), not @property or @{'x' * 5000} or @."
    assert await api.files.existing(str(tmp_path), mentioned_names(text)) == [f"{tmp_path}/a.py"]
