import asyncio
import os
import random
import shutil

import pytest

from peon_tui.git.checkpoints import snapshots
from peon_tui.git.checkpoints.authorship import TurnRecord
from peon_tui.git.checkpoints.gc import collect_garbage, collect_garbage_if_due
from peon_tui.git.checkpoints.manager import Checkpoints
from peon_tui.git.errors import FolderError, NotARepository
from tests.git.repos import LINES, Repo, Worker


def disk_used(folder):
    """Files that are hard links to the user's cost nothing."""
    found = (file.stat() for file in folder.rglob("*") if file.is_file())
    return sum(file.st_size for file in found if file.st_nlink == 1)


async def assert_round_trip(worker, path, content=b"new\r\nbytes\n$Id$\n"):
    """A turn's edit of `path` is seen, undone and redone, byte for byte."""
    repo = worker.repo
    before = repo.files()
    async with worker.turn(path):
        repo.write({path: content})
    after = repo.files()
    assert list(worker.changed()) == [path]
    await worker.undo()
    assert repo.files() == before
    await worker.redo()
    assert repo.files() == after


async def test_a_turn_and_its_undo_leave_every_byte_of_the_users_git_alone(repo, worker):
    repo.write({"b.txt": "stashed\n"})
    repo.git("stash")
    repo.write({"staged.txt": "staged\n"})
    repo.git("add", "staged.txt")
    repo.write({"staged.txt": "and more\n", "b.txt": "unstaged\n", "untracked.txt": "mine\n"})
    for hook in ("reference-transaction", "post-index-change", "pre-commit", "post-checkout"):
        repo.hook(hook, f"touch {repo.root}/.git/hook-ran")
    repo.git("config", "core.fsmonitor", ".git/hooks/pre-commit")
    before = repo.git_files()

    await assert_round_trip(worker, "a.txt")

    assert repo.git_files() == before


async def test_a_checkpoint_needs_no_lock_of_the_users(repo, worker):
    (repo.root / ".git/index.lock").touch()
    await assert_round_trip(worker, "a.txt")


async def test_a_turn_reports_each_file_with_its_line_counts(repo, worker):
    async with worker.turn():
        repo.git("mv", "a.txt", "moved.txt")
        repo.edit("moved.txt", "line 3", "three\nand a half")
        (repo.root / "b.txt").unlink()
        repo.write({"new/image.png": b"\0\1\2", "debug.log": "ignored\n"})

    assert [(c.path, c.kind, c.added, c.removed, c.binary) for c in worker.last.changes] == [
        ("b.txt", "deleted", 0, 1, False),
        ("moved.txt", "renamed", 2, 1, False),
        ("new/image.png", "added", 0, 0, True),
    ]


@pytest.mark.parametrize(
    "settings",
    [
        {"core.autocrlf": "true", "core.safecrlf": "true"},
        {"filter.shout.clean": "tr a-z A-Z", "filter.shout.required": "true"},
        {"diff.noprefix": "true", "color.ui": "always", "diff.external": "false"},
        {"core.fileMode": "false", "core.splitIndex": "true", "core.untrackedCache": "true"},
        {"commit.gpgSign": "true", "gpg.program": "false", "status.showUntrackedFiles": "no"},
    ],
    ids=lambda settings: next(iter(settings)),
)
async def test_the_users_configuration_changes_nothing(repo, worker, settings, monkeypatch):
    repo.write({".gitattributes": "* text eol=crlf ident filter=shout -diff\n"})
    config = repo.root.parent / "gitconfig"
    for key, value in settings.items():
        repo.git("config", "--file", config, key, value)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))

    await assert_round_trip(worker, "b.txt")

    assert b"--- a/b.txt\n+++ b/b.txt\n@@ -1 +1,3 @@\n-b\n+new\r\n" in await worker.patch()


async def test_variables_inherited_from_a_git_hook_do_not_redirect_it(
    worker, tmp_path, monkeypatch
):
    other = Repo.create(tmp_path / "other", {"x": "x"})
    monkeypatch.setenv("GIT_DIR", str(other.root / ".git"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(other.root / ".git/index"))
    await assert_round_trip(worker, "a.txt")


@pytest.mark.parametrize(
    "name", ["-rf", ":(top)x", "*.txt", "new\nline", 'a "b"\t\\c', "日本語", "git~1", " x "]
)
async def test_odd_file_names(worker, name):
    await assert_round_trip(worker, name)


@pytest.mark.parametrize(
    "options", [("--object-format=sha256",), ("--separate-git-dir=../elsewhere",)], ids=str
)
async def test_unusual_repositories(tmp_path, options):
    repo = Repo.create(tmp_path / "odd\nname", {"a.txt": LINES}, *options)
    repo.git("gc")
    await assert_round_trip(Worker(repo, tmp_path / "checkpoints"), "a.txt")


async def test_a_repository_with_no_commit(tmp_path):
    await assert_round_trip(Worker(Repo.create(tmp_path / "new"), tmp_path / "store"), "a.txt")


async def test_a_sparse_checkout(repo, worker):
    repo.commit({"in/x": "x\n", "out/y": "y\n"})
    repo.git("sparse-checkout", "set", "--sparse-index", "in")
    await assert_round_trip(worker, "in/x")


async def test_files_that_the_user_told_git_to_overlook_are_covered(repo, worker):
    repo.git("update-index", "--assume-unchanged", "a.txt")
    repo.write({"build/kept.txt": "forced\n", "build/output": "ignored\n"})
    repo.git("add", "--force", "build/kept.txt")
    await assert_round_trip(worker, "a.txt")
    await assert_round_trip(worker, "build/kept.txt")


async def test_files_in_submodules_and_nested_repositories_are_covered(repo, worker, tmp_path):
    repo.add_submodule(Repo.create(tmp_path / "library", {"lib.py": "old\n"}), "vendor/library")
    Repo.create(repo.root / "nested").write({"draft.txt": "no commit yet\n"})
    await assert_round_trip(worker, "vendor/library/lib.py")
    await assert_round_trip(worker, "nested/draft.txt")


async def test_a_worktree_inside_the_checkout_is_not_part_of_it(repo, worker):
    repo.git("worktree", "add", "trees/other")
    async with worker.turn():
        (repo.root / "trees/other/.git").unlink()
    assert worker.changed() == {}


async def test_a_broken_submodule_is_all_that_goes_uncovered(repo, worker, tmp_path):
    repo.add_submodule(Repo.create(tmp_path / "library", {"lib.py": "old\n"}), "library")
    shutil.rmtree(repo.root / ".git/modules")
    await assert_round_trip(worker, "a.txt")
    assert not worker.last.after.covers("library/lib.py")


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
async def test_an_incomplete_clone_is_linked_not_copied_and_can_be_tidied(repo, tmp_path, option):
    repo.commit({"data": random.Random(0).randbytes(200_000)})
    repo.git("config", "uploadpack.allowFilter", "true")
    repo.git("clone", option, repo.root.as_uri(), tmp_path / "clone")
    worker = Worker(Repo(tmp_path / "clone"), tmp_path / "checkpoints")
    await assert_round_trip(worker, "a.txt")
    await collect_garbage((await worker.history()).objects)
    await worker.undo()
    assert disk_used(tmp_path / "checkpoints") < 100_000


async def test_the_repositorys_private_excludes_are_honoured(repo, worker):
    repo.write({".git/info/exclude": "secret\n"})
    async with worker.turn():
        repo.write({"secret": "x"})
    assert worker.changed() == {}


async def test_a_folder_of_only_ignored_files_can_gain_a_covered_one(repo, worker):
    repo.write({"logs/old.log": "ignored\n"})
    await assert_round_trip(worker, "logs/README")


async def test_checkpoints_kept_inside_the_repository_do_not_checkpoint_themselves(repo):
    worker = Worker(repo, repo.root / ".local/checkpoints")
    async with worker.turn():
        repo.write({"b.txt": "changed\n"})
    assert worker.changed() == {"b.txt": "modified"}


async def test_a_folder_replaced_by_a_link_is_not_followed(repo, worker, tmp_path):
    repo.commit({"docs/page": "inside\n"})
    outside = Repo(tmp_path / "outside")
    outside.write({"page": "outside\n"})
    async with worker.turn():
        shutil.rmtree(repo.root / "docs")
        (repo.root / "docs").symlink_to(outside.root)
    await worker.undo("all")
    assert (repo.read("docs/page"), outside.read("page")) == ("inside\n", "outside\n")


async def test_a_huge_file_is_not_stored_and_undo_names_it(repo, worker, tmp_path):
    with (repo.root / "dump.bin").open("wb") as huge:
        huge.truncate(2 * 1024**3)
    async with worker.turn("b.txt"):
        repo.write({"b.txt": "changed\n"})

    preview = await worker.undo("all")

    assert "over 10 MB" in preview.uncovered["dump.bin"]
    assert repo.has("dump.bin")
    assert disk_used(tmp_path / "checkpoints") < 100_000


async def test_untracked_files_are_stored_smallest_first_up_to_a_total(repo, worker, monkeypatch):
    monkeypatch.setattr(snapshots, "MAX_UNTRACKED_BYTES", 250)
    repo.write({"small": "s" * 100, "medium": "m" * 120, "large": "l" * 140})
    assert (await worker.checkpoints.take(repo.root)).skipped == {"large"}


async def test_checkpoints_outlive_the_users_history(repo, worker):
    repo.git("gc")
    async with worker.turn("a.txt"):
        repo.write({"a.txt": "rewritten\n"})
    repo.git("commit", "--all", "--amend", "--message", "Rewritten")
    repo.git("reflog", "expire", "--expire=now", "--all")
    repo.git("gc", "--prune=now")
    await collect_garbage((await worker.history()).objects, grace="now")

    await worker.undo()

    assert repo.read("a.txt") == LINES


async def test_the_oldest_checkpoints_go_when_the_budget_is_spent(repo, worker, tmp_path):
    noise = random.Random(0)
    versions = [noise.randbytes(100_000) for _ in range(6)]
    for version in versions:
        async with worker.turn("data"):
            repo.write({"data": version})
    history = await worker.history()

    await collect_garbage(history.objects, budget=250_000, grace="now")

    assert [step.number for step in await history.steps()] == [5, 6]
    assert disk_used(tmp_path / "checkpoints") < 350_000
    await worker.undo()
    assert (repo.root / "data").read_bytes() == versions[-2]


async def test_tidying_happens_once_a_day(repo, worker):
    await assert_round_trip(worker, "a.txt")
    objects = (await worker.history()).objects
    await collect_garbage_if_due(objects)
    assert not any(objects.packs.iterdir())
    os.utime(objects.directory / "tidied", (0, 0))
    await collect_garbage_if_due(objects)
    assert any(objects.packs.iterdir())


async def test_forgetting_a_thread_frees_its_checkpoints_and_no_others(repo, worker, tmp_path):
    repo.write({"data": random.Random(0).randbytes(200_000)})
    async with worker.turn():
        (repo.root / "data").unlink()
    other = Worker(repo, tmp_path / "checkpoints", "thread2")
    async with other.turn("b.txt"):
        repo.write({"b.txt": "changed\n"})
    history = await worker.history()

    await worker.checkpoints.forget(worker.id)

    assert await history.steps() == []
    assert disk_used(tmp_path / "checkpoints") < 100_000
    await other.undo()
    assert repo.read("b.txt") == "b\n"


async def test_several_processes_can_take_the_first_checkpoint_at_once(repo, tmp_path):
    takers = [Checkpoints(tmp_path / "checkpoints") for _ in range(4)]
    taken = await asyncio.gather(*(taker.take(repo.root) for taker in takers))
    assert {checkpoint.tree for checkpoint in taken} == {repo.git("rev-parse", "HEAD^{tree}")}


async def test_a_large_first_checkpoint_is_one_pack(repo, worker):
    repo.write({f"many/{number}": f"content {number}\n" for number in range(600)})
    await assert_round_trip(worker, "many/7")
    assert len(list((await worker.history()).objects.packs.glob("*.pack"))) == 1


async def test_the_tree_follows_files_into_and_out_of_the_users_index(repo, worker):
    noise = random.Random(0)
    names = [f"folder {number % 7}/a rather long name {number}" for number in range(400)]
    for _ in range(4):
        repo.write(dict.fromkeys(noise.sample(names, 200), "content\n"))
        repo.git("add", "--all")
        for name in noise.sample(names, 30):
            (repo.root / name).unlink(missing_ok=True)
        repo.git("rm", "--cached", "--force", "--ignore-unmatch", *noise.sample(names, 30))
        checkpoint = await worker.checkpoints.take(repo.root)
        repo.git("add", "--all")
        assert checkpoint.tree == repo.git("write-tree")


async def test_a_damaged_index_is_rebuilt(repo, worker):
    await worker.checkpoints.take(repo.root)
    [index] = (await worker.history()).objects.indexes.iterdir()
    index.write_bytes(b"\0" * 100)
    await assert_round_trip(worker, "a.txt")


async def test_ending_a_turn_twice_keeps_the_first_ending(repo, worker):
    async with worker.turn():
        repo.write({"b.txt": "changed\n"})
    repo.write({"later.txt": "the user's\n"})
    assert await worker.checkpoints.end_turn(repo.root, worker.id, 1, TurnRecord()) == worker.last


async def test_failures_name_their_cause(repo, worker, tmp_path, monkeypatch):
    with pytest.raises(NotARepository):
        await worker.checkpoints.take(tmp_path)
    with pytest.raises(FolderError, match="gone no longer exists"):
        await worker.checkpoints.take(tmp_path / "gone")
    monkeypatch.setenv("PATH", os.devnull)
    with pytest.raises(FolderError, match="git could not be run"):
        await worker.checkpoints.take(repo.root)


async def test_the_checkpoints_of_a_deleted_repository_go_after_a_month(repo, worker, tmp_path):
    directories = {}
    for name in ("long gone", "just gone", "idle"):
        other = Repo.create(tmp_path / name, {"a.txt": "a\n"})
        objects = await worker.checkpoints.objects(other.root)
        await collect_garbage_if_due(objects)
        directories[name] = objects.directory
        if name != "just gone":
            os.utime(objects.directory / "tidied", (0, 0))
        if name != "idle":
            shutil.rmtree(other.root)

    await collect_garbage(await worker.checkpoints.objects(repo.root))

    assert [name for name, kept in directories.items() if kept.exists()] == ["just gone", "idle"]
