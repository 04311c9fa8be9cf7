"""The files and folders of the machine that the API runs on. Every `folder` is an absolute path."""

from collections.abc import AsyncGenerator, Sequence
from typing import Protocol


class FilesApi(Protocol):
    def listing(self, folder: str) -> AsyncGenerator[list[str], None]:
        """List the files that git does not ignore: first quickly, and at last rightly.

        Their paths are relative to the folder.
        """

    async def existing(self, folder: str, names: Sequence[str]) -> list[str]:
        """Return the absolute paths of the names that are files. A name may be relative, or ~."""

    async def existing_folders(self, paths: Sequence[str]) -> list[str]:
        """Return those of the paths that are folders."""

    async def find_folder(self, folder: str, typed: str) -> str:
        """Return the real path of a folder that the user typed, or refuse what is not one."""

    async def complete_folder(self, folder: str, typed: str) -> list[str]:
        """List the folders that a half-typed path may mean."""

    async def read_image(self, folder: str, name: str) -> bytes:
        """Read an image file, for `drafts.keep_image`."""
