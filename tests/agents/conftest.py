"""Fixtures for tests of the real agents, which refuse to run while the network is reachable."""

import pytest

from tests.agents.sandbox import Sandbox, obstacle
from tests.agents.stub import StubModel


@pytest.fixture(autouse=True, scope="session")
def _offline():
    if reason := obstacle():
        pytest.exit(reason, returncode=pytest.ExitCode.USAGE_ERROR)


@pytest.fixture
def model():
    with StubModel() as model:
        yield model


@pytest.fixture
def sandbox(tmp_path, model):
    return Sandbox(tmp_path / "sandbox", model.url)
