"""The API's suite once more, across a real ssh and sshd."""

import asyncio

import pytest

from peon_tui.api.wire.server import serve
from peon_tui.config import HostTable
from peon_tui.hosts.connection import open_connection
from peon_tui.tasks import Tasks
from tests.agents.sshd import running_sshd
from tests.api.conftest import finished, start  # noqa: F401
from tests.api.test_events import *  # noqa: F403
from tests.api.test_files import *  # noqa: F403
from tests.api.test_turns import *  # noqa: F403


@pytest.fixture(scope="module")
def ssh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ssh")
    with running_sshd(folder / "sshd", {"HOME": folder}) as ssh:
        yield ssh


@pytest.fixture
async def api(request, core, ssh):
    """The server is in this process, so that the tests can play its agent."""
    if getattr(request, "param", "") == "local":
        pytest.skip("It is about the local API alone.")
    serving = Tasks()

    def accept(*streams):
        serving.spawn(serve(core, *streams))

    async with await asyncio.start_server(accept, "127.0.0.1", 0) as server:
        address = "{}:{}".format(*server.sockets[0].getsockname())
        host = HostTable("box", command=(*ssh, "-W", address, "box"))
        async with open_connection(host, may_ask=False) as connection:
            yield connection.api
        await serving.finish()
