import os
import subprocess

from peon_tui.domain.provider_events import TurnComplete
from peon_tui.services.arguments import existing_folder
from tests.driving import at_rest, said, start_thread


def git(folder, *arguments):
    subprocess.run(["git", *map(str, arguments)], cwd=folder, check=True, capture_output=True)


async def test_trust_covers_a_repository_and_its_worktrees(core, project, tmp_path):
    (project / "src").mkdir()
    git(project, "worktree", "add", tmp_path / "tree")

    assert await core.projects.root(str(project / "src")) == str(project)
    assert await core.projects.root(str(tmp_path / "tree")) == str(project)


async def test_a_repository_inside_a_trusted_one_is_a_project_of_its_own(core, project):
    git(project, "init", "vendor")

    assert not await core.projects.is_trusted(await core.projects.root(str(project / "vendor")))


async def test_a_folder_that_only_points_at_a_trusted_repository_is_not_trusted(
    core, project, tmp_path
):
    git(project, "worktree", "add", tmp_path / "tree")
    for name, target in {"a": project / ".git", "b": project / ".git/worktrees/tree"}.items():
        (folder := tmp_path.resolve() / name).mkdir()
        (folder / ".git").write_text(f"gitdir: {target}\n")

        assert await core.projects.root(str(folder)) == str(folder)


async def test_a_changed_command_needs_trust_again_but_a_removed_one_does_not(core, project):
    file = project / ".peon.toml"
    file.write_text('setup = "make"\ncheck = "make test"')
    assert not await core.projects.is_trusted(str(project))
    await core.projects.trust(str(project))

    file.write_text('setup = "make"')
    assert await core.projects.is_trusted(str(project))
    file.write_text('setup = "make evil"')
    assert not await core.projects.is_trusted(str(project))


async def test_a_folder_in_a_home_that_is_a_repository_is_a_project_of_its_own(core, home):
    home = home.resolve()
    git(home, "init")
    (scratch := home / "scratch").mkdir()

    await core.projects.trust(await core.projects.root(str(scratch)))

    assert await core.projects.is_trusted(str(scratch))
    assert await core.projects.root(str(home)) == str(home)
    assert not await core.projects.is_trusted(str(home))


async def test_a_path_typed_in_another_letter_case_is_the_same_project(core, project, monkeypatch):
    """As on macOS, the other spelling opens the folder, is not listed, and survives `realpath`."""
    (project / "src").mkdir()
    (typed := project.with_name("PROJECT")).symlink_to(project)
    listdir = os.listdir
    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", lambda path: [n for n in listdir(path) if n != typed.name])
        patch.setattr(os.path, "realpath", lambda path, strict=False: os.path.abspath(path))

        assert await core.projects.root(str(typed / "src")) == str(project)
        assert existing_folder(str(typed / "src")) == str(project / "src")


async def test_no_checkpoint_copies_the_rest_of_home_even_where_all_of_it_was_trusted(
    core, adapter, config, home
):
    home = home.resolve()
    git(home, "init")
    (home / "key").write_text("secret")
    (scratch := home / "scratch").mkdir()
    await core.projects.trust(str(home))

    await core.checkpoint_step.prepare(str(home), str(scratch))
    thread_id = await start_thread(core, home, cwd=str(scratch))
    await adapter.called("start_session")
    adapter.feed(thread_id, TurnComplete())

    assert (await at_rest(core, thread_id)).outcome == "completed"
    assert "Run `git init` there" in (await said(core, thread_id, "Notice"))[0]
    assert not [file for file in config.paths.data.rglob("objects/*/*") if file.is_file()]

    git(scratch, "init")
    assert (await core.checkpoints.checkout(scratch)).root == scratch
