"""Finds and trusts projects, and keeps the choices that each was last used with."""

import contextlib
from dataclasses import asdict, dataclass

from peon_tui.api.projects import ProjectsApi
from peon_tui.config import Config, ConfigError, ProjectConfig
from peon_tui.domain.basics import Mode
from peon_tui.domain.state import Setup
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.steps.checkpoint_step import CheckpointStep
from peon_tui.providers.presets import choose_agent, known_agents
from peon_tui.services.arguments import absolute, existing_folder, storable_path
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.notes import Note
from peon_tui.store.store import Store


@dataclass(frozen=True)
class _LastChoices:
    agent: str
    model: str = ""
    effort: str = ""
    mode: Mode = "ask"


_CHOICES = Note("choices", _LastChoices)


class ProjectService(ProjectsApi):
    def __init__(
        self,
        config: Config,
        store: Store,
        projects: Projects,
        checkpoint_step: CheckpointStep,
        dispatcher: Dispatcher,
    ) -> None:
        self._config, self._store, self._dispatcher = config, store, dispatcher
        self._projects, self._checkpoint_step = projects, checkpoint_step

    async def root(self, folder: str) -> str:
        return await self._projects.root(storable_path(folder))

    async def in_use(self) -> list[str]:
        return await self._store.projects()

    async def config(self, project: str) -> ProjectConfig:
        return self._projects.config(absolute(project))

    async def is_trusted(self, project: str) -> bool:
        return await self._projects.is_trusted(absolute(project))

    async def trust(self, project: str, shown: ProjectConfig | None = None) -> ProjectConfig:
        await self._dispatcher.require_user("trust a project")
        existing_folder(project)  # it keeps its spelling, which is how its threads name it
        return await self._projects.trust(project, shown)

    async def new_setup(self, folder: str, agent: str | None = None) -> Setup:
        return await self._bare_setup(folder, choose_agent(self._config, agent).name)

    async def usual_setup(self, folder: str, agent: str, *, insist: bool = False) -> Setup:
        setup = await self._bare_setup(folder, agent)
        with contextlib.suppress(ConfigError):  # the first prompt will report it
            setup = setup.but(wants_worktree=self._projects.config(setup.project).worktree)
        if last := await _CHOICES.read(self._store, setup.project):
            known = known_agents(self._config).get(last.agent)
            if known and known.path and (last.agent == agent or not insist):
                return setup.but(**asdict(last))
        return setup

    async def remember_choices(self, setup: Setup) -> None:
        mode = "ask" if setup.mode == "full" else setup.mode
        choices = _LastChoices(setup.agent, setup.model, setup.effort, mode)
        await _CHOICES.write(self._store, absolute(setup.project), choices)

    def prepare(self, project: str, cwd: str) -> None:
        self._checkpoint_step.prepare(project, cwd)

    async def _bare_setup(self, folder: str, agent: str) -> Setup:
        cwd = storable_path(folder)
        return Setup(project=await self._projects.root(cwd), cwd=cwd, agent=agent)
