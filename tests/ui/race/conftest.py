import pytest

from tests.racing import enlist


@pytest.fixture
def config(home):
    return enlist("hare", "snail")


@pytest.fixture
def core(real_core):
    return real_core
