"""What is found after a crash, and what becomes of the edits made before the recovery."""

import os
from pathlib import Path

import pytest

from peon_tui.domain.basics import PeonError
from peon_tui.git.checkpoints.gc import collect_garbage
from peon_tui.git.restore import Conflict
from tests.cli.conftest import eventually, is_gone
from tests.driving import said, start_thread
from tests.faults import scenes
from tests.faults.agent import edit, take_turn
from tests.faults.stopping import MIDDLE, MIDDLE_TEXT, repeat, stop_at, with_core
from tests.git.repos import LINES, Repo


@pytest.fixture
def repo(config, project):
    with_core(config, lambda core: core.projects.trust(str(project)))
    return scenes.fill(project)


@pytest.fixture
def prepare(config, repo):
    return lambda scene, *more, **setup: with_core(
        config, lambda core: scene(core, repo.root, *more, **setup)
    )


def worktrees(config):
    return list(config.paths.data.glob("worktrees/*/*"))


def test_a_repeated_undo_finishes_the_first_and_the_next_goes_back(config, repo, prepare):
    undo = prepare(scenes.undo)
    stop_at(config, undo, "write 1")

    assert repeat(config, undo) == "An earlier undo was interrupted. It is finished now."
    assert (repo.read("z.txt"), repo.has("first.txt")) == (LINES, True)
    assert repeat(config, undo) is None
    assert not repo.has("first.txt")


def test_a_prompt_after_a_crash_finds_the_undo_finished(config, repo, prepare):
    thread = prepare(scenes.worked)

    stop_at(config, scenes.undoing(thread.id), "write 1")
    later = {"z.txt": [2, "later"]}
    with_core(config, lambda core: take_turn(core, thread.id, later), already_open=True)
    assert repo.read("z.txt") == LINES.replace("line 3\n", "line 3 later\n")


def test_edits_between_a_crash_and_the_recovery_stay(config, repo, prepare, tmp_path):
    undo = prepare(scenes.undo)
    stop_at(config, undo, "write 1")
    edit(repo.root / "a.txt", [30, "apart"])
    edit(repo.root / "z.txt", [2, "in the same place"])
    (elsewhere := tmp_path / "elsewhere").mkdir()
    (repo.root / "old").rmdir()
    (repo.root / "old").symlink_to(elsewhere)

    told = repeat(config, undo)

    assert "z.txt (changed since" in told and "old/gone.txt (old is in the way)" in told
    assert repo.read("a.txt") == LINES.replace("line 31\n", "line 31 apart\n")
    assert "line 3 work in the same place\n" in repo.read("z.txt")
    assert (repo.read(MIDDLE), list(elsewhere.iterdir())) == (MIDDLE_TEXT, [])


def test_a_keep_that_can_no_longer_be_finished_leaves_the_worktrees(config, repo, prepare):
    keep = prepare(scenes.keep)
    stop_at(config, keep, "write 1")
    repo.write({"by hand.txt": "Another text.\n"})

    with pytest.raises(Conflict, match=r"by hand\.txt"):
        with_core(config, keep)
    assert len(worktrees(config)) == 2

    (repo.root / "by hand.txt").unlink()
    with_core(config, keep)
    assert (repo.read("by hand.txt"), worktrees(config)) == ("By hand.\n", [])


def test_a_clean_up_spares_the_contents_of_an_unfinished_keep(config, repo, prepare):
    keep = prepare(scenes.keep)
    edit(repo.root / "z.txt", [30, "mine"])  # so that no checkpoint holds the merged text

    async def clean_up(core):
        await collect_garbage(await core.checkpoints.objects(repo.root), grace="now")

    stop_at(config, keep, "write 1")
    with_core(config, clean_up, already_open=True)
    assert repeat(config, keep)
    assert "line 3 work\n" in repo.read("z.txt") and "line 31 mine\n" in repo.read("z.txt")


def test_deleting_another_thread_spares_an_open_preview(config, repo, prepare):
    thread, other = prepare(scenes.worked), prepare(scenes.worked, {"z.txt": [30, "other"]})

    async def command(core):
        preview = await core.changes.preview_undo(thread.id)
        await core.threads.delete(other.id)
        await core.changes.apply(thread.id, preview)
        assert repo.read("z.txt") == LINES.replace("line 31\n", "line 31 other\n")
        await scenes.redoing(thread.id)(core)

    with_core(config, command)
    assert "line 3 work\n" in repo.read("z.txt")


def test_a_worktree_that_is_edited_after_the_crash_stays(config, prepare):
    thread = prepare(scenes.worked, wants_worktree=True)

    async def remove(core):
        await core.worktrees.remove(thread.id, discard=True)

    async def crash_before_the_first_step(core):
        core.operations._complete = lambda *_: os._exit(1)
        await remove(core)

    stop_at(config, crash_before_the_first_step, point=None)
    (file := Path(thread.cwd, "a.txt")).write_text("Restored from a backup.\n")
    os.utime(file, (0, 0))

    notices = with_core(config, lambda core: said(core, thread.id, "Notice"))
    assert "was not removed: its files have changed" in notices[-1]
    assert file.read_text() == "Restored from a backup.\n"


@pytest.mark.parametrize("fault", ["kill", "signal", "full disk"])
def test_a_merge_that_stops_in_the_checkout_is_rolled_back(fault, config, repo, prepare):
    merge = prepare(scenes.fast_forward)
    files, status = repo.files(), repo.git("status", "--porcelain")
    stop_at(config, merge, "git 1", fault)
    assert fault != "kill" or repo.files() != files
    edit(repo.root / "new/made.txt", "Mine.\n")

    with pytest.raises(PeonError, match=r"overwrite your work on new/made\.txt in"):
        with_core(config, merge)
    assert repo.files() == files | {"new/made.txt": ("file", b"Mine.\n")}
    assert repo.git("status", "--porcelain") == f"{status}\n?? new/"


@pytest.mark.parametrize("signal", ["KILL", "INT"])
@pytest.mark.parametrize(
    ("scene", "lock"),
    [(scenes.fast_forward, "index.lock"), (scenes.add_worktree, "packed-refs.lock")],
    ids=["merge", "new worktree"],
)
def test_a_lock_that_the_stopped_git_left_is_removed(scene, lock, signal, config, repo, prepare):
    change, lock = prepare(scene), repo.root / ".git" / lock
    repo.hook(
        "reference-transaction",
        f'[ "$1" = committed ] && [ -d .git ] || exit 0; rm "$0"; touch {lock}; '
        f"kill -{signal} $PEON; exec sleep 300",
    )

    async def command(core):
        os.environ["PEON"] = str(os.getpid())
        await change(core)

    assert stop_at(config, command, point=None) != 0
    assert lock.exists() == (signal == "KILL")

    with_core(config, change)
    assert not lock.exists()


def test_a_merge_that_is_stopped_once_the_base_has_moved_is_recorded_at_once(config, repo, prepare):
    thread = prepare(scenes.worked, wants_worktree=True)
    repo.hook("post-merge", "kill -INT $PEON; exec sleep 300")

    async def command(core):
        os.environ["PEON"] = str(os.getpid())
        await scenes.merging(thread.id)(core)

    assert stop_at(config, command, point=None) != 0

    notices = with_core(config, lambda core: said(core, thread.id, "Notice"), already_open=True)
    assert notices[-1] == "Merged peon/task into main."


def test_a_worktree_that_was_half_made_leaves_nothing(config, repo, prepare):
    id = prepare(start_thread, None)
    stop_at(config, lambda core: core.lifecycle.create(id), "git 1")
    assert worktrees(config)

    with_core(config, lambda core: core.threads.delete(id))

    assert not [*worktrees(config), *repo.root.glob(".git/worktrees/*")]
    assert repo.git("branch", "--format=%(refname:short)") == "main"


def test_any_peon_empties_the_trash_that_a_crash_left(config, prepare):
    stop_at(config, prepare(scenes.delete), "trash 1")
    assert worktrees(config)
    with_core(config, lambda core: core.store.threads())
    assert worktrees(config) == []


def test_a_commit_hook_ends_with_a_peon_that_is_terminated(config, repo, prepare, tmp_path):
    merge, note = prepare(scenes.fast_forward), tmp_path / "hook"
    repo.hook("pre-commit", f"echo $$ > {note}; kill -TERM $PEON; exec sleep 300")

    async def command(core):
        os.environ["PEON"] = str(os.getpid())
        await merge(core)

    assert stop_at(config, command, point=None) < 0
    eventually(lambda: is_gone(int(note.read_text())))

    repo.hook("pre-commit", "true")
    with_core(config, merge)
    assert repo.git("log", "-2", "--format=%s").split("\n") == ["The work", "Work"]


def test_the_journal_holds_names_that_are_not_utf8(config, repo, prepare):
    name = os.fsdecode(b"caf\xe9\n.txt")
    try:
        repo.write({name: "Old.\n"})
    except OSError:
        pytest.skip("This file system refuses such names")
    winner, _ = prepare(scenes.raced)
    Repo(winner.cwd).write({name: "New.\n"})
    stop_at(config, scenes.keeping(winner.id), "write 1")

    assert repeat(config, scenes.keeping(winner.id))
    assert repo.read(name) == "New.\n"


def test_a_damaged_record_is_named_and_nothing_is_changed(config, repo, prepare):
    undo = prepare(scenes.undo)
    stop_at(config, undo, "write 1")
    [record] = config.paths.data.glob("operations/*.1")
    record.write_text(record.read_text()[:-20])
    files = repo.files()

    with pytest.raises(PeonError, match=f"plan is damaged.*delete {record}"):
        with_core(config, undo)
    assert repo.files() == files
