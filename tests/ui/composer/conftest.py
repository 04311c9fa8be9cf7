from functools import partial

import pytest

from tests.ui.composer.harness import Clock, running


@pytest.fixture
def launch(core, adapter, project, monkeypatch):
    """`async with launch() as user`. The core reaches the input area at `user.open()`."""
    clock = Clock()
    for module in ("composer.composer", "requests.card"):
        monkeypatch.setattr(f"peon_tui.ui.{module}.time", clock)
    return partial(running, core, adapter, project, clock)
