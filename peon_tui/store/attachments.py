"""A thread's files: the images of its prompts, very long output, and a hand-over's transcript."""

import hashlib
import shutil
from collections.abc import Iterable
from pathlib import Path

from peon_tui.domain.basics import MAX_ATTACHMENT_BYTES, PeonError
from peon_tui.store.database import as_store_errors


class Attachments:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def keep(self, thread_id: str, image: bytes) -> str:
        """Store a copy of an image, and return its path."""
        if len(image) > MAX_ATTACHMENT_BYTES:
            raise PeonError(
                f"The image is over the limit of {MAX_ATTACHMENT_BYTES // 10**6} MB. Scale it down."
            )
        name = hashlib.sha256(image).hexdigest()[:16] + _image_suffix(image)
        return self.write(thread_id, name, image)

    def write(self, thread_id: str, name: str, content: bytes) -> str:
        file = self._folder / thread_id / name
        with as_store_errors(file):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            file.write_bytes(content)
        return str(file)

    def copy_named(self, files: Iterable[Path], copy_id: str, text: str) -> str:
        """Give a thread its own copy of each file that `text` names, and name the copies there."""
        for file in files:
            if (name := f"{file.parent.name}/{file.name}") in text:
                copy = self._folder / copy_id / file.name
                with as_store_errors(copy):
                    copy.parent.mkdir(mode=0o700, exist_ok=True)
                    shutil.copyfile(file, copy)
                text = text.replace(name, f"{copy_id}/{file.name}")
        return text

    def long_output(self, thread_id: str) -> list[Path]:
        return list((self._folder / thread_id).glob("output-*.txt"))

    def folder_of(self, thread_id: str) -> str:
        return str(self._folder / thread_id)

    def holds(self, path: str) -> bool:
        """Say whether a path lies in a thread's folder here."""
        return Path(path).resolve().parent.parent == self._folder.resolve()

    def thread_ids(self) -> list[str]:
        return [folder.name for folder in self._folder.glob("*") if folder.is_dir()]

    def find(self, thread_id: str, name: str) -> str:
        """Return the file's path, or an empty string if there is no such file."""
        return str(file) if (file := self._folder / thread_id / name).exists() else ""

    def delete(self, thread_id: str) -> None:
        if (folder := self._folder / thread_id).exists():
            with as_store_errors(folder):
                shutil.rmtree(folder)


def _image_suffix(image: bytes) -> str:
    signatures = {".png": b"\x89PNG", ".jpg": b"\xff\xd8\xff", ".gif": b"GIF8"}
    for suffix, signature in signatures.items():
        if image.startswith(signature):
            return suffix
    if image.startswith(b"RIFF") and image[8:12] == b"WEBP":
        return ".webp"
    raise PeonError("That is not an image that agents take: use PNG, JPEG, GIF or WebP.")
