"""Runs each test once for each agent, and then checks that peon left nothing behind."""

import os
from unittest import mock

import pytest

from tests.agents.contract.driver import Peon
from tests.agents.sandbox import AGENTS

# Where an agent would record a setting, a trusted folder or a standing approval.
SETTINGS = [
    ".claude/settings*.json",
    ".codex/*.toml",
    ".codex/rules/*",
    ".config/opencode/opencode.json*",
    ".gemini/policies/*",
    ".gemini/settings.json",
    ".gemini/trustedFolders.json",
    ".gitconfig",
]


@pytest.fixture(params=AGENTS)
def agent(request):
    return request.param


@pytest.fixture
def project(sandbox):
    return sandbox.project


@pytest.fixture(scope="session")
def declared():
    """Each agent's capabilities, kept so that a skipped test need not start it again."""
    return {}


@pytest.fixture
async def peon(agent, sandbox, request, declared):
    peon = Peon(agent, sandbox)
    with mock.patch.dict(os.environ, sandbox.env, clear=True):
        await peon.start()
        try:
            if needs := request.node.get_closest_marker("needs"):
                if agent not in declared:
                    declared[agent] = (await peon.profile()).capabilities
                [need] = needs.args
                if not (need in declared[agent].modes or dict(declared[agent]).get(need)):
                    pytest.skip(f"{agent} does not declare {need}")
            yield peon
        finally:
            await peon.stop()


@pytest.fixture(autouse=True)
def _nothing_is_left_behind(sandbox):
    yield
    assert sandbox.survivors() == []

    for path in (path for pattern in SETTINGS for path in sandbox.home.glob(pattern)):
        assert path.read_text() == sandbox.settings.get(str(path.relative_to(sandbox.home))), path

    # The scripts have the agents touch only .txt files.
    changes = sandbox.git("status", "--porcelain", "--ignored", "--untracked-files").splitlines()
    assert [change for change in changes if not change.endswith(".txt")] == []
