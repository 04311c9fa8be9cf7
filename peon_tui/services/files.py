"""Lists, finds and reads this machine's files for a front end."""

import asyncio
import contextlib
import os
from collections.abc import AsyncGenerator, Sequence
from pathlib import Path

from peon_tui.api.files import FilesApi
from peon_tui.domain.basics import MAX_ATTACHMENT_BYTES, PeonError
from peon_tui.git.file_listing import list_files
from peon_tui.services.arguments import absolute, existing_folder, files_among, joined


class FileService(FilesApi):
    async def listing(self, folder: str) -> AsyncGenerator[list[str], None]:
        async for files in list_files(Path(absolute(folder))):
            yield files

    async def existing(self, folder: str, names: Sequence[str]) -> list[str]:
        return files_among(folder, names)

    async def existing_folders(self, paths: Sequence[str]) -> list[str]:
        return list(filter(os.path.isdir, map(absolute, paths)))

    async def find_folder(self, folder: str, typed: str) -> str:
        return existing_folder(joined(folder, typed))

    async def complete_folder(self, folder: str, typed: str) -> list[str]:
        parent, stem = os.path.split(path := joined(folder, typed))
        names = []
        with contextlib.suppress(OSError, ValueError), os.scandir(parent) as entries:
            names = sorted(entry.name for entry in entries if entry.is_dir())
        starts = [n for n in names if n.startswith(stem) and (stem or not n.startswith("."))]
        paths = [path] * os.path.isdir(path) + [os.path.join(parent, name) for name in starts]
        return list(dict.fromkeys(map(os.path.normpath, paths)))

    async def read_image(self, folder: str, name: str) -> bytes:
        def read() -> bytes:
            if not os.path.isfile(path := joined(folder, name)):
                raise PeonError(f"There is no image at {path}.")
            try:
                with open(path, "rb") as file:
                    return file.read(MAX_ATTACHMENT_BYTES + 1)  # enough to see that it is too large
            except OSError as error:
                raise PeonError(f"{path} cannot be read: {error.strerror}.") from error

        return await asyncio.to_thread(read)
