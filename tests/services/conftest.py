import pytest

from peon_tui.wiring.local_api import open_local_api
from tests.faults.agent import EditingAgent
from tests.git.repos import LINES, Repo


@pytest.fixture
async def editing(config, project):
    """The whole core, with an agent that makes the edits that its prompt lists."""
    Repo(project).commit({"a.txt": LINES, "b.txt": LINES})
    async with open_local_api(config, EditingAgent().build) as core:
        await core.projects.trust(str(project))
        yield core
