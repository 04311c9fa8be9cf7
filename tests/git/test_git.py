from peon_tui.git.file_listing import list_files


async def test_looking_at_a_folder_runs_nothing_that_its_repository_names(repo, worker, tmp_path):
    # Git would fetch this missing .gitignore, with a program of the repository's choice.
    blob = repo.git("rev-parse", "HEAD:.gitignore")
    repo.git("update-index", "--skip-worktree", ".gitignore")
    for file in (".gitignore", f".git/objects/{blob[:2]}/{blob[2:]}"):
        (repo.root / file).unlink()
    repo.write({"untracked.txt": ""})
    repo.git("config", "core.sparseCheckout", "true")
    repo.git("config", "remote.origin.url", ".")
    repo.git("config", "remote.origin.promisor", "true")
    repo.git("config", "remote.origin.uploadpack", f"echo > {tmp_path}/ran; false")

    assert "a.txt" in [files async for files in list_files(repo.root)][-1]
    await worker.checkpoints.take(repo.root)

    assert not (tmp_path / "ran").exists()
