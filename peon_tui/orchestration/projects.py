"""Projects, and the user's trust in them. An agent runs a project's hooks as soon as it starts."""

import shlex
from dataclasses import asdict
from pathlib import Path

from peon_tui.config import ProjectConfig, load_project_config
from peon_tui.domain.basics import PeonError
from peon_tui.git.project_root import project_root
from peon_tui.store.store import Store


class Untrusted(PeonError):
    def __init__(self, project: str) -> None:
        super().__init__(
            f"{project} is not trusted, or its .peon.toml has changed since it was. Agents run "
            f"a project's own hooks and settings. To allow that: peon trust {shlex.quote(project)}"
        )


class Projects:
    def __init__(self, store: Store) -> None:
        self._store = store

    async def root(self, folder: str | Path) -> str:
        return str(await project_root(Path(folder)))

    def config(self, project: str) -> ProjectConfig:
        """For showing. What is to be run comes from `trusted_config`."""
        return load_project_config(Path(project))

    async def trust(self, project: str, shown: ProjectConfig | None = None) -> None:
        """Trust the project, with the commands that the user was shown."""
        await self._store.remember(project, "trust", asdict(shown or self.config(project)))

    async def trusted_config(self, project: str) -> ProjectConfig:
        config, trusted = self.config(project), await self._store.recall(project, "trust")
        commands = {name: command for name, command in asdict(config).items() if command}
        if trusted is None or not commands.items() <= trusted.items():
            raise Untrusted(project)
        return config

    async def is_trusted(self, project: str) -> bool:
        try:
            await self.trusted_config(project)
        except Untrusted:
            return False
        return True
