"""Reads the state of the user's repository. Nothing here writes to it."""

import asyncio
import os
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

from peon_tui.git.command import Git
from peon_tui.git.errors import FolderError, NotARepository

GITLINK = "160000"
"""The mode under which git records a submodule."""


@dataclass(frozen=True)
class Checkout:
    """One working tree: a repository's main checkout, or one of its worktrees."""

    root: Path
    git_dir: Path
    common_dir: Path  # the same for all the checkouts of a repository

    @classmethod
    async def containing(cls, folder: Path) -> Self:
        git = Git.as_user(folder).with_env(LC_ALL="C")

        async def ask(*questions: str) -> str:
            answer = await git.attempt("rev-parse", "--path-format=absolute", *questions)
            if b"not a git repository" in answer.stderr:
                raise NotARepository(f"{folder} is not in a git repository.")
            if answer.status:
                raise FolderError(f"git cannot use {folder}: {answer.error_text}")
            return os.fsdecode(answer.stdout[:-1])

        questions = ("--show-toplevel", "--git-dir", "--git-common-dir")
        paths = (await ask(*questions)).split("\n")
        if len(paths) != len(questions):  # a path holds the newline that separates the answers
            paths = await asyncio.gather(*map(ask, questions))
        return cls(*map(Path, paths))

    @property
    def git(self) -> Git:
        return Git.as_user(self.root)

    async def commit_of(self, revision: str) -> str | None:
        git = Git.inert(self.root)
        return await git.lookup("rev-parse", "--verify", "--quiet", f"{revision}^{{commit}}")

    async def merge_head(self) -> str | None:
        """The commit that is being merged, if any. git keeps it in a file, with reftable too."""
        is_merging = (self.git_dir / "MERGE_HEAD").exists()
        return await self.commit_of("MERGE_HEAD") if is_merging else None

    async def tip_of(self, branch: str) -> str | None:
        return await self.commit_of(f"refs/heads/{branch}")

    async def branch(self) -> str | None:
        """The branch that is checked out, or None when HEAD is detached."""
        ref = await self.git.lookup("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    async def uncommitted(self) -> list[str]:
        """The paths with staged, unstaged or untracked work."""
        return await uncommitted_in(self.root)

    async def commits(self, *revisions: str) -> list[str]:
        """The short id and subject of each commit in a range, newest first."""
        return await self.git.names(
            "log", "--no-show-signature", "--format=%h %s", *revisions, "--"
        )

    async def folder_with(self, branch: str) -> Path | None:
        """Where `branch` is checked out, if anywhere."""
        # Asked first because git misreports the folder of a submodule or a separate git directory.
        if await self.branch() == branch:
            return self.root
        found = await self.git.lookup(
            "for-each-ref", "--format=%(worktreepath)", f"refs/heads/{branch}"
        )
        return Path(found) if found else None


async def uncommitted_in(folder: Path) -> list[str]:
    """The paths with staged, unstaged or untracked work, in the checkout that holds a folder."""
    options = ("--porcelain", "--no-renames", "--untracked-files=all", "--ignore-submodules=none")
    entries = await Git.as_user(folder).names("status", *options)
    return sorted({entry[len("XY ") :] for entry in entries})


async def ignored_in(git: Git) -> list[str]:
    """The ignored files that exist. A wholly ignored folder is one name, ending in a slash."""
    names = await git.names(
        "ls-files", "--others", "--ignored", "--exclude-standard", "--directory"
    )
    # Git also lists, ahead of them, a folder that merely holds nothing but ignored files so far.
    return [
        name
        for name, following in pairwise([*names, ""])
        if not (name.endswith("/") and following.startswith(name))
    ]
