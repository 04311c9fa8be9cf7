import base64
import os
import shlex
from pathlib import Path

import pytest

from peon_tui.domain.agents import Capabilities
from peon_tui.domain.basics import PeonError
from peon_tui.ui.composer.attaching import named_images
from peon_tui.ui.desktop.clipboard_image import clipboard_image
from tests.driving import start_thread

PNG = b"\x89PNG\r\n\x1a\n picture"


@pytest.fixture
def shot(project):
    (shot := project / "Tom's shot.png").write_bytes(PNG)
    return shot


async def test_the_ways_in_which_terminals_drop_files(api, shot, project):
    escaped = str(shot).replace(" ", "\\ ").replace("'", "\\'")
    for dropped in str(shot), f"{shlex.quote(str(shot))} ", escaped, f"{shot.as_uri()}\r\n":
        assert await named_images(api.files, dropped, str(project)) == [str(shot)]
    assert await named_images(api.files, f"{escaped} {escaped}", str(project)) == [str(shot)] * 2
    for text in "", f"look at {escaped}", "missing.png", "README.md":
        assert await named_images(api.files, text, str(project)) == []


async def test_a_dropped_image_outlives_its_file_and_a_restart(launch, shot, adapter):
    async with launch() as user:
        await user.open()
        await user.paste(shlex.quote(str(shot)))
    shot.unlink()
    async with launch() as user:
        await user.open()
        assert user.draft == "[Image Tom's shot.png] "
        await user.type("why?", "enter")
        [config] = await adapter.called("start_session")
        [copy] = map(Path, config.prompt.images)
        assert config.prompt.text == "[Image 1] why?"
        assert (copy.read_bytes(), copy.parent.name) == (PNG, user.thread_id)


async def test_a_queued_image_returns_as_a_chip(launch, core, project, shot):
    async with launch() as user:
        await user.open(await start_thread(core, project))
        user.area.perform("attach", shot.name)
        await user.settle()
        await user.type("why?", "enter")
        await user.press("up")
        assert user.draft == "[Image] why?"


async def test_an_image_on_the_clipboard(launch, shot, tmp_path, monkeypatch):
    async with launch() as user:
        await user.open()
        await user.press("ctrl+v")
        assert "needs wl-paste or xclip" in user.app.toasts[0]
        (tmp_path / "xclip").write_text(f"#!/bin/sh\ncat {shlex.quote(str(shot))}\n")
        (tmp_path / "xclip").chmod(0o755)
        monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
        await user.press("ctrl+v")
        assert user.draft == "[Image] "


STAND_INS = {
    "osascript": ("as «class PNGf»", f"«data PNGf{PNG.hex().upper()}»\n", "exit 1"),
    "powershell.exe": ("Clipboard]::GetImage()", f"{base64.b64encode(PNG).decode()}\r\n", "exit 0"),
}
"""What each must be asked, what it prints, and how it ends when the clipboard holds no image."""


@pytest.mark.parametrize("name", STAND_INS)
async def test_stock_macos_and_wsl_paste_an_image(name, home, tmp_path, monkeypatch):
    asked, printed, without_image = STAND_INS[name]
    (program := tmp_path / name).touch(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    script = f"""#!/bin/sh\ncase "$*" in *'{asked}'*) printf %s '{printed}';; esac\n"""
    program.write_bytes(script.encode())
    assert await clipboard_image() == PNG

    for ending in without_image, "echo PNGf, a warning":
        program.write_text(f"#!/bin/sh\n{ending}\n")
        with pytest.raises(PeonError, match="holds no image"):
            await clipboard_image()


async def test_an_agent_without_images_gets_the_path_as_text(launch, shot, adapter):
    adapter.capabilities = Capabilities()
    async with launch() as user:
        await user.open()
        await user.paste(str(shot))
        assert user.draft == str(shot)
        assert user.app.toasts[0].startswith("scripted does not take images.")


async def test_what_cannot_be_attached_is_refused_with_the_reason(launch, shot):
    os.truncate(shot, 2 * 10**9)
    reasons = {shot.name: "limit of 20 MB", "README.md": "not an image", "gone.png": "no image at"}
    async with launch() as user:
        await user.open()
        for name, reason in reasons.items():
            user.area.perform("attach", name)
            await user.settle()
            assert reason in user.app.toasts.pop()
        assert user.draft == ""
