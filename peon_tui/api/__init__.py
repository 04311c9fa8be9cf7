"""All that a front end can ask of peon, or hear from it.

Each topic is a module with one Protocol, which `peon_tui.services` implements in the module of the
same name. An operation takes one of four shapes, from which `wire` learns how to carry it:

- `async def`: a call that gives a result.
- `def ... -> AsyncGenerator`: a stream. Closing it stops the work.
- `def (listener) -> Unsubscribe`: a subscription.
- `def ... -> None`: a hint, for which nobody waits.

A refusal is a `PeonError` or a `ConfigError`, worded for the user. Paths are those of the machine
that the API runs on. This module loads nothing heavy, so the first frame can import it.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from peon_tui.api.agent_apps import AgentAppsApi
    from peon_tui.api.agents import AgentsApi
    from peon_tui.api.branches import BranchesApi
    from peon_tui.api.changes import ChangesApi
    from peon_tui.api.checks import ChecksApi
    from peon_tui.api.descriptions import DescriptionsApi
    from peon_tui.api.doctor import DoctorApi
    from peon_tui.api.drafts import DraftsApi
    from peon_tui.api.events import EventsApi
    from peon_tui.api.files import FilesApi
    from peon_tui.api.forks import ForksApi
    from peon_tui.api.host import HostApi
    from peon_tui.api.imports import ImportsApi
    from peon_tui.api.logins import LoginsApi
    from peon_tui.api.loops import LoopsApi
    from peon_tui.api.merges import MergesApi
    from peon_tui.api.plans import PlansApi
    from peon_tui.api.projects import ProjectsApi
    from peon_tui.api.pull_requests import PullRequestsApi
    from peon_tui.api.races import RacesApi
    from peon_tui.api.relocation import RelocationApi
    from peon_tui.api.rules import RulesApi
    from peon_tui.api.second_opinions import SecondOpinionsApi
    from peon_tui.api.shells import ShellsApi
    from peon_tui.api.status import StatusApi
    from peon_tui.api.tasks import TasksApi
    from peon_tui.api.templates import TemplatesApi
    from peon_tui.api.threads import ThreadsApi
    from peon_tui.api.transcripts import TranscriptsApi
    from peon_tui.api.turns import TurnsApi
    from peon_tui.api.usage import UsageApi
    from peon_tui.api.worktrees import WorktreesApi


class Api(Protocol):
    """The topics together: `await api.threads.rename(thread_id, title)`."""

    @property
    def agent_apps(self) -> AgentAppsApi: ...
    @property
    def agents(self) -> AgentsApi: ...
    @property
    def branches(self) -> BranchesApi: ...
    @property
    def changes(self) -> ChangesApi: ...
    @property
    def checks(self) -> ChecksApi: ...
    @property
    def descriptions(self) -> DescriptionsApi: ...
    @property
    def doctor(self) -> DoctorApi: ...
    @property
    def drafts(self) -> DraftsApi: ...
    @property
    def events(self) -> EventsApi: ...
    @property
    def files(self) -> FilesApi: ...
    @property
    def forks(self) -> ForksApi: ...
    @property
    def host(self) -> HostApi: ...
    @property
    def imports(self) -> ImportsApi: ...
    @property
    def loops(self) -> LoopsApi: ...
    @property
    def merges(self) -> MergesApi: ...
    @property
    def logins(self) -> LoginsApi: ...
    @property
    def projects(self) -> ProjectsApi: ...
    @property
    def pull_requests(self) -> PullRequestsApi: ...
    @property
    def races(self) -> RacesApi: ...
    @property
    def relocation(self) -> RelocationApi: ...
    @property
    def rules(self) -> RulesApi: ...
    @property
    def second_opinions(self) -> SecondOpinionsApi: ...
    @property
    def shells(self) -> ShellsApi: ...
    @property
    def status(self) -> StatusApi: ...
    @property
    def templates(self) -> TemplatesApi: ...
    @property
    def plans(self) -> PlansApi: ...
    @property
    def tasks(self) -> TasksApi: ...
    @property
    def threads(self) -> ThreadsApi: ...
    @property
    def transcripts(self) -> TranscriptsApi: ...
    @property
    def turns(self) -> TurnsApi: ...
    @property
    def usage(self) -> UsageApi: ...
    @property
    def worktrees(self) -> WorktreesApi: ...
