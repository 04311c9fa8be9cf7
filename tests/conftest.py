import pytest
from hypothesis import settings

from peon_tui.cli import tuning
from peon_tui.config import Paths, load_config
from peon_tui.wiring.local_api import open_local_api
from tests.fakes import FakeAdapter
from tests.world import (
    link_tools,
    living_in,
    make_project,
    start_tasks_as_the_app_does,
    stop_ignoring_signals,
)

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# Textual reads its frame rate once, on import.
tuning.prepare_for_app()
stop_ignoring_signals()


@pytest.fixture(autouse=True)
async def _eager_tasks():
    """The core shares the app's loop, so this is for every test, with a screen or without."""
    start_tasks_as_the_app_does()


@pytest.fixture(scope="session")
def tools(tmp_path_factory):
    """A folder for PATH, in which no agent of the developer's can be found."""
    return link_tools(tmp_path_factory.mktemp("tools"))


@pytest.fixture
def home(tmp_path, tools):
    with living_in(tmp_path / "home", tools) as home:
        yield home


@pytest.fixture
def config(home):
    return load_config(Paths.of_user())


@pytest.fixture
def project(home, tmp_path):
    return make_project(tmp_path.resolve() / "project")


@pytest.fixture
def adapter():
    return FakeAdapter()


@pytest.fixture
async def core(config, project, adapter):
    """The local API and the parts behind it, with every agent played by `adapter`."""
    async with open_local_api(config, adapter.build) as core:
        await core.projects.trust(str(project))
        yield core


@pytest.fixture
def api(core):
    """`core`, for a test that uses only what a front end can."""
    return core


@pytest.fixture
async def real_core(config, project):
    """The same, with agents as real subprocesses."""
    async with open_local_api(config) as core:
        await core.projects.trust(str(project))
        yield core
