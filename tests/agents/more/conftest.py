"""Runs each test once for each of the further presets, with the contract suite's own fixtures."""

import pytest

from tests.agents.contract.conftest import declared as declared
from tests.agents.contract.conftest import peon as peon
from tests.agents.contract.conftest import project as project
from tests.agents.more.sandbox import INSTALLED, SETUPS, ModelWithTitles, sandbox_for


@pytest.fixture(params=SETUPS)
def agent(request):
    if not (INSTALLED / ".installed").exists():
        pytest.exit("These agents are not installed. Run `make test-more-agents`.", returncode=4)
    return request.param


@pytest.fixture
def model():
    with ModelWithTitles() as model:
        yield model


@pytest.fixture
def sandbox(agent, tmp_path, model):
    sandbox = sandbox_for(agent, tmp_path / "sandbox", model.url)
    yield sandbox
    assert sandbox.survivors() == []
