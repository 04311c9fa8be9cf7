from unittest.mock import Mock

import pytest

from peon_tui.git import undo
from peon_tui.git.errors import FolderError
from peon_tui.git.restore import Conflict
from tests.git.repos import LINES


async def test_undo_keeps_what_the_user_did_afterwards(repo, worker):
    async with worker.turn("a.txt", "new/agent.txt"):
        repo.edit("a.txt", "line 3", "the agent's")
        repo.write({"new/agent.txt": "x\n"})
    repo.edit("a.txt", "line 30", "the user's")
    repo.write({"mine.txt": "mine\n"})

    await worker.undo()

    assert repo.read("a.txt") == LINES.replace("line 30\n", "the user's\n")
    assert repo.read("mine.txt") == "mine\n"
    assert not repo.has("new")


async def test_a_conflict_changes_nothing_and_names_the_files(repo, worker):
    async with worker.turn("a.txt", "b.txt", "new.txt"):
        repo.edit("a.txt", "line 3", "the agent's")
        repo.write({"b.txt": "changed\n", "new.txt": "new\n"})
    repo.edit("a.txt", "the agent's", "the user's")
    repo.write({"new.txt": "new\nand mine\n"})
    before = repo.files()

    with pytest.raises(Conflict, match=r"a\.txt \(changed since.*new\.txt \(changed since\)"):
        await worker.undo()

    assert repo.files() == before


async def test_files_that_no_edit_names_are_listed_apart_and_left_unless_chosen(repo, worker):
    async with worker.turn("b.txt"):
        repo.write({"b.txt": "edited\n", "generated.txt": "by a command\n", "theirs.txt": "x\n"})

    preview = await worker.undo(["generated.txt"])

    assert ([*preview.others], preview.left) == (["generated.txt", "theirs.txt"], ["theirs.txt"])
    assert repo.read("b.txt") == "b\n"
    assert (repo.has("generated.txt"), repo.has("theirs.txt")) == (False, True)


async def test_undoing_all_takes_what_an_undo_left_before_it_goes_further_back(repo, worker):
    async with worker.turn("a.txt"):
        repo.write({"a.txt": "first turn\n"})
    async with worker.turn("b.txt"):
        repo.write({"b.txt": "edited\n", "generated.txt": "x\n"})
    await worker.undo()
    await worker.undo("all")
    assert (repo.has("generated.txt"), repo.read("a.txt")) == (False, "first turn\n")


async def test_both_ends_of_a_rename_go_together(repo, worker):
    before = repo.files()
    async with worker.turn("moved.txt"):
        (repo.root / "a.txt").rename(repo.root / "moved.txt")
        repo.edit("moved.txt", "line 1", "edited")
    await worker.undo()
    assert repo.files() == before


async def test_commits_stay_and_are_named(repo, worker):
    async with worker.turn("b.txt"):
        repo.commit({"b.txt": "changed\n"}, "By the agent")
    repo.commit({"later.txt": "later\n"}, "By the user")
    head = repo.git("rev-parse", "HEAD")

    preview = await worker.undo()

    assert [commit.split(" ", 1)[1] for commit in preview.commits] == ["By the agent"]
    assert repo.git("rev-parse", "HEAD") == head
    assert repo.git("status", "--porcelain") == " M b.txt"


async def test_edits_that_are_not_covered_are_named(repo, worker):
    async with worker.turn(".env", "build/out", "/elsewhere/x", "b.txt"):
        repo.write({".env": "KEY=1\n", "build/out": "x", "b.txt": "changed\n"})
    assert (await worker.undo()).uncovered == {
        ".env": "ignored by git",
        "build/out": "ignored by git",
        "/elsewhere/x": "outside the repository",
    }


async def test_a_file_that_stops_being_ignored_is_not_taken_for_a_new_one(repo, worker):
    repo.write({".env": "KEY=1\n", "build/out": "precious\n"})
    before = repo.files()
    async with worker.turn(".gitignore", ".env"):
        repo.write({".gitignore": ""})
    assert worker.changed() == {".gitignore": "modified"}
    await worker.undo("all")
    assert repo.files() == before


async def test_undo_and_redo_walk_back_and_forth_through_turns(repo, worker):
    for text in ("one\n", "two\n"):
        async with worker.turn("b.txt"):
            repo.write({"b.txt": text})
    async with worker.turn():
        pass

    seen = []
    for move in (worker.undo, worker.undo, worker.redo, worker.undo, worker.redo, worker.redo):
        await move()
        seen.append(repo.read("b.txt").strip())

    assert seen == ["one", "b", "one", "b", "one", "two"]
    with pytest.raises(FolderError, match="Nothing to redo"):
        await worker.redo()


async def test_several_turns_go_at_once_around_the_users_edit_between_them(repo, worker):
    async with worker.turn("a.txt"):
        repo.edit("a.txt", "line 3", "first")
    repo.edit("a.txt", "line 20", "the user's")
    async with worker.turn("a.txt"):
        repo.edit("a.txt", "first", "second")
    history = await worker.history()
    steps = await history.steps()

    await worker.carry_out(await undo.preview_undo(history, steps, steps, ()))

    assert repo.read("a.txt") == LINES.replace("line 20\n", "the user's\n")


async def test_an_edit_made_while_the_preview_is_open_is_not_overwritten(repo, worker):
    async with worker.turn("a.txt"):
        repo.edit("a.txt", "line 3", "the agent's")
    preview = await worker.preview()
    repo.edit("a.txt", "line 30", "the user's")
    before = repo.files()

    with pytest.raises(FolderError, match="changed after the preview"):
        await worker.carry_out(preview)

    assert repo.files() == before


async def test_a_folder_that_holds_an_ignored_file_is_not_replaced(repo, worker):
    async with worker.turn():
        (repo.root / "b.txt").unlink()
        repo.write({"b.txt/inner": "x\n"})
    repo.write({"b.txt/notes.log": "the user's\n"})
    assert (await worker.preview("all")).conflicts == {"b.txt": "a folder is in the way"}


async def test_a_private_file_stays_private(repo, worker):
    (repo.root / "b.txt").chmod(0o600)
    async with worker.turn("b.txt"):
        repo.write({"b.txt": "changed\n"})
    await worker.undo()
    assert (repo.root / "b.txt").stat().st_mode & 0o777 == 0o600


async def test_one_hunk_can_be_reverted_then_the_rest_undone(repo, worker):
    async with worker.turn("a.txt"):
        repo.edit("a.txt", "line 3", "top\nof the file")
        repo.edit("a.txt", "line 38", "bottom")
    repo.edit("a.txt", "line 20", "the user's")
    [file] = (await worker.diff()).files
    history = await worker.history()

    await worker.carry_out(
        await undo.preview_revert(history, repo.root, file.change, file.hunks[1])
    )

    users = LINES.replace("line 20\n", "the user's\n")
    assert repo.read("a.txt") == users.replace("line 3\n", "top\nof the file\n")
    await worker.undo()
    assert repo.read("a.txt") == users


async def test_a_reverted_file_can_be_brought_back(repo, worker):
    async with worker.turn():
        repo.write({"new.txt": "new\n"})
    history = await worker.history()
    await worker.carry_out(await undo.preview_revert(history, repo.root, worker.last.changes[0]))
    assert not repo.has("new.txt")
    await worker.redo()
    assert repo.read("new.txt") == "new\n"


async def test_a_rename_that_the_file_system_cannot_see_does_not_delete_the_file(repo, worker):
    async with worker.turn("b.txt", "B.txt"):
        repo.git("mv", "b.txt", "B.txt")
    if not repo.has("b.txt"):  # as on macOS, where both names lead to the one file
        (repo.root / "b.txt").hardlink_to(repo.root / "B.txt")

    with pytest.raises(Conflict, match="differs only in case"):
        await worker.undo()

    assert repo.read("B.txt") == "b\n"


@pytest.mark.parametrize("bits", [0o600, 0o700, 0o664], ids=oct)
@pytest.mark.parametrize("known", [True, False], ids=["chmod after a checkpoint", "before any"])
async def test_a_deleted_file_returns_with_its_permissions(repo, worker, bits, known):
    if known:
        await worker.checkpoints.take(repo.root)
    (repo.root / "b.txt").chmod(bits)
    async with worker.turn("b.txt"):
        (repo.root / "b.txt").unlink()
    await worker.undo()
    assert (repo.root / "b.txt").stat().st_mode & 0o777 == bits


async def test_redo_brings_a_private_file_back_private(repo, worker):
    async with worker.turn("key"):
        repo.write({"key": "secret\n"})
    (repo.root / "key").chmod(0o600)
    await worker.undo()
    await worker.redo()
    assert (repo.root / "key").stat().st_mode & 0o777 == 0o600


async def test_a_file_that_the_turn_rewrote_for_all_to_read_is_private_again(repo, worker):
    (repo.root / "b.txt").chmod(0o600)
    async with worker.turn("b.txt"):
        repo.write({"b.txt": "changed\n"})
        (repo.root / "b.txt").chmod(0o644)
    await worker.undo()
    assert (repo.root / "b.txt").stat().st_mode & 0o777 == 0o600


async def test_the_order_of_steps_is_not_the_clocks(repo, worker, monkeypatch):
    for text, now in (("one\n", 2e9), ("two\n", 1e9)):
        monkeypatch.setattr(
            "peon_tui.git.checkpoints.snapshots.time", Mock(time=lambda now=now: now)
        )
        async with worker.turn("b.txt"):
            repo.write({"b.txt": text})
    assert (await worker.undo()).turns == [2]
    assert (await worker.undo()).turns == [1]
    assert (await worker.redo()).turns == [1]


async def test_edits_to_a_renamed_file_go_back_with_it(repo, worker):
    async with worker.turn("a.txt", "moved.txt"):
        (repo.root / "a.txt").rename(repo.root / "moved.txt")
        repo.edit("moved.txt", "line 1", "the agent's")
    repo.edit("moved.txt", "line 30", "the user's")
    before = repo.files()

    await worker.undo()

    assert not repo.has("moved.txt")
    assert repo.read("a.txt") == LINES.replace("line 30\n", "the user's\n")
    await worker.redo()
    assert repo.files() == before


@pytest.mark.parametrize("known", [False, True])
async def test_a_deleted_folder_returns_with_its_permissions(repo, worker, known):
    repo.commit({"keys/team/id": "secret\n"})
    if known:
        await worker.checkpoints.take(repo.root)
    wanted = {"keys/team": 0o770, "keys": 0o700}
    for name, bits in wanted.items():
        (repo.root / name).chmod(bits)
    async with worker.turn("keys/team/id"):
        (repo.root / "keys/team/id").unlink()
        for name in wanted:
            (repo.root / name).rmdir()
    await worker.undo()
    assert {name: (repo.root / name).stat().st_mode & 0o777 for name in wanted} == wanted


async def test_redo_brings_a_private_folder_back_private(repo, worker):
    async with worker.turn("keys/id"):
        repo.write({"keys/id": "secret\n"})
    (repo.root / "keys").chmod(0o700)
    await worker.undo()
    assert not (repo.root / "keys").exists()
    await worker.redo()
    assert (repo.root / "keys").stat().st_mode & 0o777 == 0o700


async def test_another_users_file_in_a_sticky_folder_stops_all(repo, worker, monkeypatch):
    repo.commit({"shared/theirs": "old\n"})
    (repo.root / "shared").chmod(0o1777)
    async with worker.turn("b.txt", "shared/theirs"):
        repo.write({"b.txt": "changed\n", "shared/theirs": "changed\n"})
    monkeypatch.setattr("os.geteuid", lambda: repo.root.stat().st_uid + 1)

    with pytest.raises(Conflict, match="belongs to another user"):
        await worker.undo()
    assert repo.read("b.txt") == "changed\n"
