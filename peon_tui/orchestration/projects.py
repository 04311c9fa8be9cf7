"""Projects, and the user's trust in them. An agent runs a project's hooks as soon as it starts."""

from pathlib import Path

from peon_tui.config import ProjectConfig, load_project_config
from peon_tui.domain.basics import PeonError, Untrusted
from peon_tui.git.project_root import project_root
from peon_tui.store.notes import Note
from peon_tui.store.store import Store

_TRUST = Note("trust", ProjectConfig)


class Projects:
    """Says which project a folder is in, and whether that project's commands may run."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._roots: dict[str, str] = {}

    async def root(self, folder: str | Path) -> str:
        """Find the project that a folder is in."""
        root = self._roots[str(folder)] = str(await project_root(Path(folder)))
        return root

    async def require_root(self, project: str, folder: str) -> None:
        """Refuse a folder of another project, which this one's trust does not cover."""
        if self._roots.get(folder) != project and await self.root(folder) != project:
            raise PeonError(f"{folder} is not in the project {project}.")

    def config(self, project: str) -> ProjectConfig:
        """Read the project's commands, to show them. What is to run comes from `trusted_config`."""
        return load_project_config(Path(project))

    async def trust(self, project: str, shown: ProjectConfig | None = None) -> ProjectConfig:
        """Trust the project, with the commands that the user was shown."""
        await _TRUST.write(self._store, project, config := shown or self.config(project))
        return config

    async def trusted_config(self, project: str) -> ProjectConfig:
        """Read the project's commands. Raises `Untrusted` unless the user has seen each."""
        config, trusted = self.config(project), await _TRUST.read(self._store, project)
        if trusted is None or not config.commands.items() <= trusted.commands.items():
            raise Untrusted(project)
        return config

    async def trusted(self) -> list[str]:
        """List the projects that the user has trusted. Their commands may have changed since."""
        return await _TRUST.scopes(self._store)

    async def is_trusted(self, project: str) -> bool:
        """Say whether an agent may start in the project."""
        try:
            await self.trusted_config(project)
        except Untrusted:
            return False
        return True
