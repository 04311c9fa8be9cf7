import pytest

from tests.ui.shell.threads import Threads


@pytest.fixture
def threads(core, adapter, project):
    return Threads(core, adapter, project)
