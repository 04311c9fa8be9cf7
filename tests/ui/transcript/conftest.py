from functools import partial

import pytest

from tests.ui.transcript.window import open_window


@pytest.fixture
def opened(core, adapter, project):
    """`async with opened(prompt) as window`."""
    return partial(open_window, core, adapter, project)
