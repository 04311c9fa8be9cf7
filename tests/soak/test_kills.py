import pytest

from tests.soak.kills import soak


@pytest.mark.timeout(600)
def test_a_short_soak(project):
    assert soak(project, kills=6, seed=1)["mid-stream"] > 0
