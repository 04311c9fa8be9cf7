"""Reads the image on the clipboard, with a program that the system already has where it can."""

import asyncio
import base64
import contextlib
import shutil
import subprocess
from collections.abc import Callable

from peon_tui.domain.basics import PeonError

_TIMEOUT_SECONDS = 20
_POWERSHELL = (
    "Add-Type -AssemblyName System.Windows.Forms, System.Drawing; "
    "$image = [Windows.Forms.Clipboard]::GetImage(); "
    "if ($image) { $png = New-Object IO.MemoryStream; "
    "$image.Save($png, [Drawing.Imaging.ImageFormat]::Png); "
    "[Console]::Out.Write([Convert]::ToBase64String($png.ToArray())) }"
)


def _from_applescript(output: bytes) -> bytes:
    """Decode `«data PNGf89504E47…»`, whose brackets are in the locale's encoding."""
    return bytes.fromhex(output.partition(b"PNGf")[2].decode("ascii", "ignore"))


def _from_base64(output: bytes) -> bytes:
    return base64.b64decode(output.strip(), validate=True)


# Windows comes first: under WSL the Linux programs see its images only as bitmaps, if at all.
_READERS: dict[tuple[str, ...], Callable[[bytes], bytes]] = {
    ("powershell.exe", "-NoProfile", "-STA", "-Command", _POWERSHELL): _from_base64,
    ("wl-paste", "--type", "image/png"): bytes,
    ("xclip", "-selection", "clipboard", "-target", "image/png", "-out"): bytes,
    ("pngpaste", "-"): bytes,
    ("osascript", "-e", "the clipboard as «class PNGf»"): _from_applescript,
}


def _output_of(command: tuple[str, ...]) -> bytes:
    quiet = subprocess.DEVNULL
    return subprocess.check_output(command, stdin=quiet, stderr=quiet, timeout=_TIMEOUT_SECONDS)


async def clipboard_image() -> bytes:
    commands = [command for command in _READERS if shutil.which(command[0])]
    if not commands:
        raise PeonError(
            "Pasting an image needs wl-paste or xclip. "
            "Install one, or drop the file here, or use /attach PATH."
        )
    for command in commands:
        with contextlib.suppress(ValueError, OSError, subprocess.SubprocessError):
            if image := _READERS[command](await asyncio.to_thread(_output_of, command)):
                return image
    raise PeonError("The clipboard holds no image. To paste text, use the terminal's paste key.")
