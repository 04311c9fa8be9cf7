import subprocess

import pytest

from peon_tui.git.repository import Checkout


@pytest.mark.parametrize("name", ["plain", "two\nlines", "ends\n"])
async def test_a_checkout_is_found_whatever_its_name(home, tmp_path, name):
    root = tmp_path.resolve() / name
    (root / "inner").mkdir(parents=True)
    subprocess.run(["git", "init", "--quiet"], cwd=root, check=True)

    assert await Checkout.containing(root / "inner") == Checkout(root, root / ".git", root / ".git")
