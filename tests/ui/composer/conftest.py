from functools import partial

import pytest

from tests.ui.composer.harness import running


@pytest.fixture
def launch(core, adapter, project, clock):
    """`async with launch() as user`. The core reaches the input area at `user.open()`."""
    return partial(running, core, adapter, project, clock)
