"""Projects: which one a folder is in, whether it is trusted, and how its new threads start."""

from typing import Protocol

from peon_tui.config import ProjectConfig
from peon_tui.domain.state import Setup


class ProjectsApi(Protocol):
    async def root(self, folder: str) -> str:
        """Find a folder's project: its repository's main checkout, or else the folder itself."""

    async def in_use(self) -> list[str]:
        """List the projects that have a thread which is not archived."""

    async def config(self, project: str) -> ProjectConfig:
        """Read the commands in the project's .peon.toml, to show them to the user."""

    async def is_trusted(self, project: str) -> bool:
        """Say whether the user has trusted the project, with the commands that it has now."""

    async def trust(self, project: str, shown: ProjectConfig | None = None) -> ProjectConfig:
        """Trust the project with the commands that were shown, or else its present ones."""

    async def new_setup(self, folder: str, agent: str | None = None) -> Setup:
        """Set up a thread in a folder, with that agent or the default one, and nothing chosen."""

    async def usual_setup(self, folder: str, agent: str, *, insist: bool = False) -> Setup:
        """Set up a thread in a folder with the project's last choices.

        `agent` serves where the last one is not installed, or everywhere with `insist`.
        """

    async def remember_choices(self, setup: Setup) -> None:
        """Keep a thread's choices for `usual_setup`. Full access is never carried over."""

    def prepare(self, project: str, cwd: str) -> None:
        """Start a trusted folder's slow first checkpoint while the user is still typing."""
