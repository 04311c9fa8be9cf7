"""The real agents' edits, through review, undo and merge."""

import json
import os
from pathlib import Path
from unittest import mock

import pytest

from peon_tui.config import Paths, load_config
from peon_tui.domain.commands import UpdateThread
from peon_tui.domain.state import Settings
from peon_tui.wiring.local_api import open_local_api
from tests.agents.stub import Edit, Read, Run, Say, Write
from tests.driving import at_rest, send, start_thread

each_agent = pytest.mark.parametrize("agent", ["claude", "codex"])


@pytest.fixture
async def core(sandbox):
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        async with open_local_api(load_config(Paths.of_user())) as core:
            yield core


async def completed(core, thread_id):
    thread = await at_rest(core, thread_id)
    assert thread.outcome == "completed", thread.status
    return thread


async def edit(core, model, thread_id, prompt, old, new, *more):
    notes = str(Path((await core.engine.existing_thread(thread_id)).cwd, "notes.txt"))
    model.script(Read(notes), Edit(notes, old, new), *more, Say("Done."))
    await send(core, thread_id, prompt)
    await completed(core, thread_id)


@each_agent
async def test_edit_in_a_worktree_then_review_undo_redo_and_merge(core, model, sandbox, agent):
    await core.projects.trust(str(sandbox.project))
    id = await start_thread(core, sandbox.project, agent=agent, mode="full", wants_worktree=True)
    tree = Path((await completed(core, id)).cwd)

    await edit(core, model, id, "Shout the second line", "two", "TWO", Run("echo x > made.txt"))
    made, notes = (await core.changes.diff(id)).files
    assert made.change.kind == "added"
    assert [line.text for line in notes.hunks[0].lines] == ["one", "two", "TWO", "three"]
    assert sandbox.git("status", "--porcelain") == ""

    preview = await core.changes.preview_undo(id)
    await core.changes.apply(id, preview)
    assert not (preview.others or (tree / "made.txt").exists())
    assert (tree / "notes.txt").read_text() == "one\ntwo\nthree\n"

    await core.changes.apply(id, await core.changes.preview_redo(id))
    await edit(core, model, id, "notes.txt:3 this one too", "three", "THREE")
    assert (
        "The user restored the changes of turn 2 to made.txt, notes.txt."
        in model.requests[-1].prompt
    )

    assert not (await core.merges.merge(id, "Shout")).kept_for
    assert sandbox.git("show", "main:notes.txt") == "one\nTWO\nTHREE\n"
    assert not tree.exists()

    # The mode `full` ended with the worktree.
    await core.engine.dispatch(UpdateThread(thread_id=id, settings=Settings(mode="edits")))
    await edit(core, model, id, "And the first", "one", "ONE")
    assert (sandbox.project / "notes.txt").read_text() == "ONE\nTWO\nTHREE\n"
    assert "Shout the second line" in model.requests[-1].text


@each_agent
@pytest.mark.parametrize("user_too", [False, True], ids=["alone", "with the user"])
async def test_the_reported_patch_tells_the_agents_edit_from_the_users(
    core, model, sandbox, agent, user_too
):
    notes = sandbox.project / "notes.txt"
    notes.write_text(first := "one\n\tindented\ntwo\n\tand again\nthree\nno newline")
    await core.projects.trust(str(sandbox.project))
    id = await start_thread(core, sandbox.project, None, agent=agent, mode="full")
    # To peon, a command in the user's checkout is no different from the user.
    meanwhile = [Run("echo mine > new; cat notes.txt >> new; mv new notes.txt")] * user_too
    await edit(core, model, id, "Shout", "two", "TWO", *meanwhile)

    preview = await core.changes.preview_undo(id)
    await core.changes.apply(id, preview)

    assert preview.left == ["notes.txt"] * user_too
    assert notes.read_text().removesuffix("\n") == "mine\n" * user_too + first


@each_agent
async def test_a_sandboxed_agent_resolves_a_conflict(core, model, sandbox, agent):
    await core.projects.trust(str(sandbox.project))
    id = await start_thread(core, sandbox.project, agent=agent, mode="edits", wants_worktree=True)
    notes = Path((await completed(core, id)).cwd, "notes.txt")
    await edit(core, model, id, "Shout", "two", "TWO")
    sandbox.commit("notes.txt", "one\n2\nthree\n")
    model.script(Read(str(notes)), Write(str(notes), "one\nTWO 2\nthree\n"), Say("Resolved."))

    await core.merges.ask_to_resolve(id, "Shout")
    await completed(core, id)
    assert "<<<<<<< HEAD" in model.requests[-1].text
    await core.merges.merge(id, "Merge main")

    assert (sandbox.project / "notes.txt").read_text() == "one\nTWO 2\nthree\n"


@each_agent
async def test_the_agent_forgets_what_was_rewound(core, model, sandbox, agent):
    await core.projects.trust(str(sandbox.project))
    id = await start_thread(core, sandbox.project, "Remember apples", agent=agent, mode="edits")
    await completed(core, id)
    await edit(core, model, id, "Remember pears", "two", "TWO")

    await core.changes.rewind(id, 2, await core.changes.preview_rewind(id, 2))
    await send(core, id, "What now?")
    await completed(core, id)

    heard = model.requests[-1].text
    assert ("apples" in heard, "pears" in heard) == (True, False)
    assert "notes.txt were undone" in heard
    assert sandbox.git("status", "--porcelain") == ""


async def test_a_cloned_projects_hook_runs_only_once_it_is_trusted(core, sandbox):
    ran = sandbox.root / "hook-ran"
    hooks = {"SessionStart": [{"hooks": [{"type": "command", "command": f"touch {ran}"}]}]}
    (sandbox.project / ".claude").mkdir()
    sandbox.commit(".claude/settings.json", json.dumps({"hooks": hooks}))

    id = await start_thread(core, sandbox.project, agent="claude", wants_worktree=True)
    assert "not trusted" in (await at_rest(core, id)).status.message
    assert not ran.exists()

    await core.projects.trust(str(sandbox.project))
    await send(core, id, "Hello")
    await completed(core, id)
    assert ran.exists()
