"""A second machine, `box`, with a store and an agent of its own, joined to the usual `core`."""

from dataclasses import replace

import pytest

from peon_tui.config import HostTable, Paths
from peon_tui.domain.basics import new_id
from peon_tui.domain.messages import Prompt
from peon_tui.hosts import remote_host
from peon_tui.wiring.hosts import join_hosts
from peon_tui.wiring.local_api import open_local_api
from tests.fakes import FakeAdapter
from tests.hosts.relay import Relay, until
from tests.ui.conftest import open_app  # noqa: F401
from tests.world import make_project

HOSTS = {"box": HostTable("box", ssh="me@box")}


@pytest.fixture
def far_adapter():
    return FakeAdapter()


@pytest.fixture
def site(home, tmp_path):
    return make_project(tmp_path.resolve() / "site")


@pytest.fixture
async def far(config, site, far_adapter, tmp_path):
    paths = Paths(config.paths.config_file, tmp_path / "far")
    async with open_local_api(replace(config, paths=paths), far_adapter.build) as far:
        await far.projects.trust(str(site))
        yield far


@pytest.fixture
async def relay(far, monkeypatch):
    relay = Relay(far)
    monkeypatch.setattr(remote_host, "open_connection", relay.open_connection)
    monkeypatch.setattr(remote_host, "RETRY_SECONDS", (0, 0.01))
    yield relay
    await relay.tasks.finish()
    assert relay.servers == 0


@pytest.fixture
async def joined(config, core, relay):
    async with join_hosts(replace(config, hosts=HOSTS), core) as api:
        await link_is(api, "connected")
        yield api


async def link_is(api, link):
    states = await api.hosts.states()
    unsubscribe = api.hosts.on_change(states.append)
    await until(lambda: states[-1].link == link)
    unsubscribe()
    return states[-1]


@pytest.fixture
def start_far(joined, site, far_adapter):
    async def start_far(text="Fix it"):
        turns = len(far_adapter.made("start_session"))
        setup = await joined.projects.new_setup(f"box:{site}")
        await joined.turns.start(thread_id := new_id(), setup, Prompt(text=text))
        await far_adapter.called("start_session", turns + 1)
        return thread_id

    return start_far
