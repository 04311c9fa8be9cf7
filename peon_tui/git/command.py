"""The `git` program, aimed at one folder.

File names travel as NUL-separated bytes and are never read as patterns. They become `str` by
`os.fsdecode`, so a name that is not UTF-8 survives the round trip.
"""

import io
import os
from collections.abc import Collection, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from peon_tui.git.errors import FolderError
from peon_tui.git.programs import ProgramResult, run_program

# Set when peon is started from a git hook or alias, where they would aim git at another folder.
_LOCATION_VARIABLES = frozenset(
    {
        "GIT_COMMON_DIR",
        "GIT_DIR",
        "GIT_INDEX_FILE",
        "GIT_OBJECT_DIRECTORY",
        "GIT_PREFIX",
        "GIT_WORK_TREE",
    }
)

# For commits that nobody sees, which must not depend on the user having set a name.
PEON_IDENTITY = {
    "GIT_AUTHOR_NAME": "peon",
    "GIT_AUTHOR_EMAIL": "peon@localhost",
    "GIT_COMMITTER_NAME": "peon",
    "GIT_COMMITTER_EMAIL": "peon@localhost",
}


def user_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _LOCATION_VARIABLES}


def split_names(output: bytes) -> list[str]:
    *names, rest = os.fsdecode(output).split("\0")
    if rest:
        raise FolderError(f"git's list of files was cut short, at {rest[-100:]!r}.")
    return names


def join_names(names: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{name}\0" for name in names))


@dataclass(frozen=True)
class Git:
    cwd: Path
    env: Mapping[str, str]
    attached: bool = False

    @classmethod
    def as_user(cls, folder: Path, *, attached: bool = False) -> Self:
        """Git with the user's configuration. Reading takes no lock and leaves the index alone."""
        return cls(folder, user_environment() | {"GIT_OPTIONAL_LOCKS": "0"}, attached)

    @classmethod
    def inert(cls, folder: Path) -> Self:
        """Git for a folder that may not be trusted: it starts no program that the repository names.

        Reading the index would start a file-system monitor, and a missing object a fetch.
        """
        git = cls.as_user(folder).with_setting("core.fsmonitor", "false")
        return git.with_env(GIT_ALLOW_PROTOCOL="")

    @classmethod
    def private(cls, git_dir: Path) -> Self:
        """Git on a directory of peon's own, which reads none of the user's configuration."""
        env = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        env |= PEON_IDENTITY
        env |= {
            "GIT_DIR": str(git_dir),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_NOSYSTEM": "1",
            "LC_ALL": "C",
        }
        return cls(git_dir, env)

    def with_env(self, **variables: str | Path) -> Self:
        return replace(self, env={**self.env, **{k: str(v) for k, v in variables.items()}})

    def with_setting(self, key: str, value: str) -> Self:
        count = int(self.env.get("GIT_CONFIG_COUNT") or 0)
        variables = {f"GIT_CONFIG_KEY_{count}": key, f"GIT_CONFIG_VALUE_{count}": value}
        return self.with_env(GIT_CONFIG_COUNT=str(count + 1), **variables)

    def on_files(self, folder: Path) -> Self:
        return replace(self.with_env(GIT_WORK_TREE=folder), cwd=folder)

    async def attempt(self, *args: str | Path, stdin: bytes | None = None) -> ProgramResult:
        argv = ("git", *args)
        return await run_program(argv, self.cwd, self.env, stdin=stdin, attached=self.attached)

    async def run(
        self, *args: str | Path, stdin: bytes | None = None, ok: Container[int] = (0,)
    ) -> bytes:
        finished = await self.attempt(*args, stdin=stdin)
        if finished.status not in ok:
            raise FolderError(f"git {args[0]} failed: {finished.error_text}")
        return finished.stdout

    async def text(self, *args: str | Path, stdin: bytes | None = None) -> str:
        return os.fsdecode(await self.run(*args, stdin=stdin)).removesuffix("\n")

    async def lookup(self, *args: str | Path) -> str | None:
        """The answer of a command that exits with 1 when there is none."""
        return os.fsdecode(await self.run(*args, ok=(0, 1))).removesuffix("\n") or None

    async def names(self, command: str, *args: str | Path) -> list[str]:
        return split_names(await self.run(command, "-z", *args))

    async def read_objects(self, ids: Collection[str]) -> dict[str, bytes]:
        """Read the content of each object, by its id."""
        request = "".join(f"{id}\n" for id in ids).encode()
        answer = io.BytesIO(await self.run("cat-file", "--batch", stdin=request))
        contents = {}
        for id in ids:
            size = answer.readline().rpartition(b" ")[2].strip()  # or the word "missing"
            contents[id] = answer.read(int(size)) if size.isdigit() else b""
            if not size.isdigit() or answer.read(1) != b"\n":
                raise FolderError(f"A stored file ({id[:12]}) is missing from {self.cwd}.")
        return contents

    async def succeeds(self, *args: str | Path) -> bool:
        """The answer of a command that exits with 1 for no. Any other failure is an error."""
        finished = await self.attempt(*args)
        if finished.status not in (0, 1):
            raise FolderError(f"git {args[0]} failed: {finished.error_text}")
        return finished.status == 0
