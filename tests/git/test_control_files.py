import pytest

from peon_tui.git.control_files import drivers_that_load_code
from peon_tui.git.repository import Checkout
from tests.git.repos import Repo


@pytest.mark.parametrize(
    ("key", "command", "loads"),
    [
        ("filter.nb.clean", '"/usr/bin/python3" -m nbstripout', True),
        ("filter.nb.smudge", "python tools/strip.py", True),
        ("filter.nb.process", "sh -c 'uv run strip'", True),
        ("merge.lock.driver", "npx npm-merge-driver merge %A %O %B %P", True),
        ("filter.nb.clean", '"/usr/bin/python3"  -P -m nbstripout', False),
        ("filter.nb.clean", "python3 /opt/strip.py", False),
        ("filter.lfs.process", "git-lfs filter-process", False),
        ("alias.t", "!make test", False),
    ],
)
async def test_a_driver_that_loads_the_checkouts_code_is_named(project, key, command, loads):
    Repo(project).git("config", key, command)
    assert await drivers_that_load_code(await Checkout.containing(project)) == [key] * loads
