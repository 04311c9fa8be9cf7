import subprocess

import pytest

from peon_tui.git.landing.candidates import merge_may_ask
from peon_tui.git.landing.conflicts import merged_tree, unresolved
from peon_tui.git.repository import Checkout
from tests.git.repos import LINES, Repo
from tests.world import GIT


async def test_a_conflict_that_is_no_files_is_still_a_conflict(tmp_path):
    repo = Repo.create(tmp_path / "repo", {"old/a": LINES, "old/b": LINES.upper()})
    repo.git("switch", "--create", "work")
    repo.commit({"old/c": "new\n"})
    repo.git("switch", "main")
    repo.git("rm", "-r", "old")
    repo.commit({"one/a": LINES, "two/b": LINES.upper()})

    _, conflicts = await merged_tree(await Checkout.containing(repo.root), "main", "work")

    assert conflicts == ["old"]


@pytest.mark.parametrize("size", [3, 7, 32])
async def test_markers_of_the_size_that_the_project_chose_are_found(tmp_path, size):
    files = {".gitattributes": f"a conflict-marker-size={size}\n", "a": "base\n"}
    repo = Repo.create(tmp_path / "repo", files)
    repo.git("switch", "--create", "work")
    repo.commit({"a": "ours\n"})
    repo.git("switch", "main")
    repo.commit({"a": "theirs\n"})
    merge = subprocess.run([*GIT, "merge", "--no-ff", "work"], cwd=repo.root, capture_output=True)
    assert b"CONFLICT" in merge.stdout
    checkout = await Checkout.containing(repo.root)

    assert await unresolved(checkout) == ["a"]
    repo.write({"a": f"{'<' * (size + 1)} is only text\n"})
    assert await unresolved(checkout) == []


@pytest.mark.parametrize(("event", "may_ask"), [("pre-merge-commit", True), ("pre-push", False)])
async def test_a_hook_in_the_settings_may_ask_during_a_merge(tmp_path, event, may_ask):
    repo = Repo.create(tmp_path / "repo", {"a": "a\n"})
    repo.git("config", "hook.mine.command", "true")
    repo.git("config", "hook.mine.event", event)

    assert await merge_may_ask(await Checkout.containing(repo.root)) == may_ask
