import pytest

from tests.ui.threads import Threads


@pytest.fixture
def threads(core, adapter, project):
    return Threads(core, adapter, project)
