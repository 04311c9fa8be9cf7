from contextlib import asynccontextmanager

import pytest

from tests.driving import start_thread
from tests.ui.composer.conftest import launch

__all__ = ["launch"]


@pytest.fixture
def asked(launch, core, project):
    """`async with asked(*requests) as user`: a running turn that waits for them."""

    @asynccontextmanager
    async def asked(*requests):
        async with launch() as user:
            await user.open(await start_thread(core, project))
            if requests:
                await user.is_asked(*requests)
            yield user

    return asked
