import pytest

from tests.git.repos import LINES, Repo, Worker


@pytest.fixture
def repo(home, tmp_path):
    files = {"a.txt": LINES, "b.txt": "b\n", ".gitignore": ".env\nbuild/\n*.log\n"}
    return Repo.create(tmp_path / "project", files)


@pytest.fixture
def worker(repo, tmp_path):
    return Worker(repo, tmp_path / "checkpoints")
