import pytest

from tests.providers.codex.peer import Peer


@pytest.fixture
async def peer():
    """An open conversation."""
    peer = Peer()
    await peer.conversation.open()
    yield peer
    for task in peer.tasks:
        if not task.cancel():
            task.result()
