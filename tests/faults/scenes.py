"""For each operation, a small world that is ready for it, and the command that a user gives."""

from pathlib import Path

from peon_tui.api.races import RacerSpec
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Setup
from tests.driving import at_rest, start_thread
from tests.faults.agent import prompt_to, take_turn
from tests.faults.stopping import MIDDLE, MIDDLE_TEXT
from tests.git.repos import LINES, Repo

FILES = {"a.txt": LINES, MIDDLE: MIDDLE_TEXT, "old/gone.txt": "gone\n", "z.txt": LINES}
WORK = {
    "a.txt": [2, "work"],
    MIDDLE: [2, "work"],
    "new/made.txt": "made\n",
    "old/gone.txt": None,
    "z.txt": [2, "work"],
}


def fill(project):
    """With staged, unstaged and untracked work of the user's."""
    repo = Repo(project)
    repo.commit(FILES)
    repo.write({"README.md": "Staged.\n"})
    repo.git("add", "README.md")
    repo.write({"README.md": "Unstaged.\n", "draft.txt": "Untracked.\n"})
    return repo


async def worked(core, project, *turns, **setup):
    id = await start_thread(core, project, None, title="Task", **setup)
    for edits in turns or [WORK]:
        thread = await take_turn(core, id, edits)
        assert thread.outcome == "completed", thread.status
    return thread


async def raced(core, project, edits=WORK):
    setup = Setup(project=str(project), cwd=str(project), agent="scripted", mode="edits")
    entrants, prompt = [RacerSpec("scripted")] * 2, Prompt(text=prompt_to(edits))
    race = await core.races.start(setup, entrants, prompt, "")
    return [await at_rest(core, id) for id in race.racers]


def undoing(id):
    async def command(core):
        await core.changes.apply(id, await core.changes.preview_undo(id, chosen="all"))

    return command


def redoing(id):
    async def command(core):
        await core.changes.apply(id, await core.changes.preview_redo(id))

    return command


def rewinding(id, turn):
    async def command(core):
        await core.changes.rewind(id, turn, await core.changes.preview_rewind(id, turn, "all"))

    return command


def merging(id):
    async def command(core):
        await core.merges.preview(id)
        return await core.merges.merge(id, "The work")

    return command


def keeping(id):
    return lambda core: core.races.keep(id)


async def undo(core, project):
    return undoing((await worked(core, project, {"first.txt": "1\n"}, WORK)).id)


async def redo(core, project):
    thread = await worked(core, project, WORK, {"last.txt": "2\n"})
    for _ in range(2):
        await undoing(thread.id)(core)
    return redoing(thread.id)


async def revert(core, project):
    thread = await worked(core, project)
    change = (await core.changes.diff(thread.id)).files[0].change

    async def command(core):
        try:
            await core.changes.revert(thread.id, change)
        except PeonError as error:
            if "has been reverted already" not in str(error):
                raise

    return command


async def rewind(core, project):
    return rewinding((await worked(core, project, {"first.txt": "1\n"}, WORK)).id, 2)


async def fast_forward(core, project):
    return merging((await worked(core, project, wants_worktree=True)).id)


async def merge_commit(core, project):
    command, repo = await fast_forward(core, project), Repo(project)
    for name in ("a.txt", MIDDLE):
        repo.write({name: repo.read(name) + "main has moved\n"})
    repo.git("commit", "-m", "Move on", "a.txt", MIDDLE)
    return command


async def keep(core, project):
    winner, _ = await raced(core, project)
    Path(winner.cwd, "by hand.txt").write_text("By hand.\n")
    return keeping(winner.id)


async def delete(core, project):
    thread = await worked(core, project, wants_worktree=True)
    return lambda core: core.threads.delete(thread.id, discard=True)


async def add_worktree(core, project):
    id = await start_thread(core, project, None, title="Task")
    files = await core.changes.present_files(str(project))

    async def command(core):
        await core.lifecycle.create(id, files)
        await core.merges.forecast(str(project))  # or a fault could leave it out of the log

    return command


async def move_to_branch(core, project):
    id = (await worked(core, project, {MIDDLE: [2, "work"], "a.txt": [2, "work"]})).id

    async def command(core):
        try:
            await core.branches.move(id, "moved")
        except PeonError as error:
            if "on a branch of its own" not in str(error):
                raise
        await core.merges.forecast(str(project))

    return command


async def commit_own_work(core, project):
    id = (await worked(core, project)).id

    async def command(core):
        preview = await core.branches.preview_commit(id)
        await core.branches.commit(id, "The work", preview.fingerprint)

    return command


async def remove_worktree(core, project):
    thread = await worked(core, project, wants_worktree=True)
    return lambda core: core.worktrees.remove(thread.id, discard=True)
