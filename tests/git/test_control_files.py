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
        ("filter.nb.clean", "/usr/bin/python3 /opt/strip.py", False),
        ("filter.nb.clean", "ROOT/.venv/bin/python -P -m nbstripout", True),
        ("filter.x.clean", "prettier --stdin-filepath %f", True),
        ("filter.x.clean", "unheard-of", True),
        ("filter.x.clean", "./strip", True),
        ("filter.x.clean", "/bin/sh %f", True),
        ("filter.x.clean", "/opt/strip rules.js", True),
        ("filter.x.clean", "/opt/strip --rules=rules.js", True),
        ("filter.x.clean", "git-lfs clean -- %f | tidy", True),
        ("filter.x.clean", "/opt/strip 'open", True),
        ("filter.x.clean", "/opt/strip --quiet %f", False),
        ("filter.x.clean", "", False),
        ("filter.nb.smudge", "cat", False),
        ("merge.ours.driver", "true", False),
        ("filter.git-crypt.clean", '"git-crypt" clean', False),
        ("filter.lfs.smudge", "git-lfs smudge --skip -- %f", False),
        ("filter.lfs.process", "git-lfs filter-process", False),
        ("alias.t", "!make test", False),
    ],
)
async def test_a_driver_that_loads_the_checkouts_code_is_named(project, key, command, loads):
    Repo(project).git("config", key, command.replace("ROOT", str(project)))
    assert await drivers_that_load_code(await Checkout.containing(project)) == [key] * loads
