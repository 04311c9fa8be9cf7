import subprocess
import sys

import pytest

PROBE = """
import os, peon_tui.cli.commands.{command}
from peon_tui.cli import tuning
tuning.prepare_for_app()
from textual import constants
print(constants.ESCAPE_DELAY, constants.MAX_FPS, sorted(os.environ.keys() & {names}))
"""


def printed(script, **env):
    return subprocess.check_output([sys.executable, "-c", script], env=env, text=True).strip()


@pytest.mark.parametrize("command", ["window", "demo"])
def test_textual_gets_its_settings_and_the_agents_do_not(command):
    probe = PROBE.format(command=command, names={"ESCDELAY", "TEXTUAL_FPS"})

    assert printed(probe) == "0.035 500 []"
    assert printed(probe, ESCDELAY="200") == "0.2 500 ['ESCDELAY']"


def test_hashes_work_without_openssl():
    script = """
from peon_tui.cli.tuning import leave_out_optional_modules
leave_out_optional_modules()
import asyncio, hashlib, sys
print("_ssl" in sys.modules, hashlib.sha256(b"").hexdigest()[:8])
"""
    assert printed(script) == "False e3b0c442"


def test_a_store_opens_at_any_path_without_the_http_client(tmp_path):
    file = tmp_path / "a?b#c%41 é" / "peon.db"
    script = f"""
import asyncio, pathlib, sys
from peon_tui.store.database import Database
async def main():
    async with Database.open(pathlib.Path({str(file)!a})):
        print("http.client" in sys.modules)
asyncio.run(main())
"""
    assert printed(script) == "False"
    assert file.stat().st_size


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs lazy imports")
def test_unused_parts_of_libraries_load_only_when_something_uses_them():
    script = """
import sys
from peon_tui.cli import tuning
tuning.prepare_for_app()
import peon_tui.ui.app, textual.app
print(sorted(tuning._UNUSED_IMPORTS & sys.modules.keys()))
print(textual.app.mimetypes.guess_type("a.png")[0])
"""
    assert printed(script).split("\n") == ["[]", "image/png"]
