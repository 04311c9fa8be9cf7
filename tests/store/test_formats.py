"""Every version opens the store of every released format, whole."""

import gzip
import json

import pytest

from peon_tui.store import schema
from peon_tui.store.database import FILE_NAME
from peon_tui.store.store import Store
from peon_tui.wiring.local_api import open_local_api
from tests.driving import at_rest, said
from tests.store.format_record import is_released
from tests.store.make_fixture import FORMATS, contents

# Only the latest format may be unreleased, and so have no fixture.
pytestmark = pytest.mark.parametrize("version", range(1, len(schema.MIGRATIONS) + is_released()))


def unpacked(name):
    return gzip.decompress((FORMATS / f"{name}.gz").read_bytes())


@pytest.fixture
def data(config, version):
    config.paths.data.mkdir(parents=True)
    (config.paths.data / FILE_NAME).write_bytes(unpacked(f"{version}.db"))
    return config.paths.data


def without_newer_fields(value, then):
    if isinstance(value, dict) and isinstance(then, dict):
        return {key: without_newer_fields(value[key], then[key]) for key in then if key in value}
    if isinstance(value, list) and isinstance(then, list) and len(value) == len(then):
        return list(map(without_newer_fields, value, then))
    return value


async def test_it_reads_as_it_did_and_its_log_rebuilds_the_same(data, version):
    expected = json.loads(unpacked(f"{version}.json"))
    async with Store.open(data) as store:
        assert without_newer_fields(await contents(store), expected) == expected
        await store.rebuild_projections()
        assert without_newer_fields(await contents(store), expected) == expected


async def test_what_was_running_in_it_is_recovered(data, config):
    async with open_local_api(config) as core:
        thread = await at_rest(core, "running")

        assert (thread.status.kind, thread.queue[0].text) == ("cut_short", "Queued")
        assert await said(core, "running") == ["Not merged"]
