import pytest

from tests.driving import at_rest, send, start_thread
from tests.git.repos import LINES, Repo


@pytest.fixture
def core(real_core):
    return real_core


@pytest.fixture
def repo(project):
    repo = Repo(project)
    repo.commit({"a.txt": LINES, ".gitignore": ".env\n"})
    return repo


@pytest.fixture
def work(core, repo):
    """`await work(prompt, ...)` is a thread in which the scripted agent has taken those turns."""

    async def work(first, *later, **setup):
        thread_id = await start_thread(core, repo.root, first, title="A task", mode="full", **setup)
        for prompt in later:
            await at_rest(core, thread_id)
            await send(core, thread_id, prompt)
        return await at_rest(core, thread_id)

    return work
