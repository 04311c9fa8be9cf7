"""Builds the API of this process: each service, from the `Parts`, at its first use."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator
from functools import cached_property, partial
from typing import TYPE_CHECKING

from peon_tui.config import THREAD_VARIABLE, Config, Role
from peon_tui.domain.basics import PeonError
from peon_tui.domain.state import Actor
from peon_tui.logs import logging_to
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.store import Store
from peon_tui.wiring import has_journalled_operations
from peon_tui.wiring.deferred import deferred
from peon_tui.wiring.parts import Parts

if TYPE_CHECKING:
    from peon_tui.orchestration.reactors.agent_pool import BuildAdapter
    from peon_tui.services.agent_apps import AgentAppService
    from peon_tui.services.agents import AgentService
    from peon_tui.services.branches import BranchService
    from peon_tui.services.changes import ChangeService
    from peon_tui.services.check_runs import CheckRuns
    from peon_tui.services.checks import CheckService
    from peon_tui.services.descriptions import DescriptionService
    from peon_tui.services.doctor import DoctorService
    from peon_tui.services.drafts import DraftService
    from peon_tui.services.due_work import DueWork
    from peon_tui.services.events import EventService
    from peon_tui.services.files import FileService
    from peon_tui.services.forks import ForkService
    from peon_tui.services.host import HostService
    from peon_tui.services.imports import ImportService
    from peon_tui.services.logins import LoginService
    from peon_tui.services.looping.runner import LoopRunner
    from peon_tui.services.looping.steps import LoopSteps
    from peon_tui.services.loops import LoopService
    from peon_tui.services.merges import MergeService
    from peon_tui.services.plans import PlanService
    from peon_tui.services.projects import ProjectService
    from peon_tui.services.prompt_sender import PromptSender
    from peon_tui.services.pull_request_looks import PullRequestLooks
    from peon_tui.services.pull_requests import PullRequestService
    from peon_tui.services.races import RaceService
    from peon_tui.services.relocation import RelocationService
    from peon_tui.services.rules import RuleService
    from peon_tui.services.second_opinions import SecondOpinionService
    from peon_tui.services.shells import ShellService
    from peon_tui.services.status import StatusService
    from peon_tui.services.tasks import TaskService
    from peon_tui.services.templates import TemplateService
    from peon_tui.services.threads import ThreadService
    from peon_tui.services.transcripts import TranscriptService
    from peon_tui.services.turns import TurnService
    from peon_tui.services.usage import UsageService
    from peon_tui.services.worktrees import WorktreeService

LAST_STOP_SECONDS = 10


@contextlib.asynccontextmanager
async def open_local_api(
    config: Config, build: BuildAdapter | None = None, *, role: Role = "command"
) -> AsyncIterator[LocalApi]:
    """Open the store, and run the engine. `build` makes adapters in place of the real ones."""
    async with contextlib.AsyncExitStack() as stack:
        data = config.paths.data
        store = await stack.enter_async_context(Store.open(data, guest=role == "guest"))
        stack.enter_context(logging_to(data / "logs"))
        api = LocalApi(config, store, build, role)
        await stack.enter_async_context(api.running())
        if role != "guest" and has_journalled_operations(config):
            await api.operations.recover()
        if role in ("window", "server"):
            api.host.take_up()
        yield api


async def _stop_working(engine: OrchestrationEngine) -> None:
    """Stop this process's turns. Their queues stay, paused, and a check stays due."""
    stop = Dispatcher(engine, None).stop
    stopping = asyncio.gather(*(stop(t.id) for t in engine.working if not t.checking))
    # If the store is failing, the agents are ended all the same and recovery does the rest.
    with contextlib.suppress(PeonError, TimeoutError):
        await asyncio.wait_for(stopping, LAST_STOP_SECONDS)


class LocalApi(Parts):
    """An `Api`. Its other attributes are the parts behind it, which no front end is shown."""

    def __init__(
        self, config: Config, store: Store, build: BuildAdapter | None, role: Role
    ) -> None:
        super().__init__(config, store, build)
        self._role, self._has_terminal = role, role != "server"
        inside = os.environ.get(THREAD_VARIABLE)
        actor = Actor(kind="agent", thread_id=inside) if inside else Actor()
        self._dispatcher = Dispatcher(self.engine, actor)

    @contextlib.asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with super().running(), contextlib.AsyncExitStack() as stack:
            stack.push_async_callback(_stop_working, self.engine)
            stack.push_async_callback(self._close_if_made, "loop_runner", "due_work")
            yield

    @cached_property
    def _check_runs(self) -> CheckRuns:
        from peon_tui.services.check_runs import CheckRuns

        return CheckRuns(self.engine, self._dispatcher, self._projects)

    @cached_property
    def _sender(self) -> PromptSender:
        return self._sender_for(self._dispatcher)

    def _sender_for(self, dispatcher: Dispatcher) -> PromptSender:
        from peon_tui.services.prompt_sender import PromptSender

        importer = deferred(lambda: self.importer)
        return PromptSender(dispatcher, self.store, importer, self.attachments)

    @cached_property
    def due_work(self) -> DueWork:
        from peon_tui.services.continuations import continuations
        from peon_tui.services.due_work import DueWork, WorkKind

        looks = WorkKind(
            "look_at",
            lambda thread: thread.pull_request.look_at if thread.pull_request else None,
            lambda thread_id, due: self._looks.look_when_due(thread_id, due),
            lambda thread: bool(thread.pull_request and thread.pull_request.awaits_ci(time.time())),
        )
        sender = self._sender_for(Dispatcher(self.engine, None))
        continuing = continuations(self.engine, sender, self._hand_over, self._notifier)
        return DueWork(self.engine, self.store, [continuing, looks])

    @cached_property
    def loop_runner(self) -> LoopRunner:
        from peon_tui.services.looping.runner import LoopRunner

        return LoopRunner(self.engine, self.store, lambda: self._loop_steps)

    async def _hand_over(self, thread_id: str, agent: str) -> None:
        from peon_tui.api.threads import Choices

        await self.threads.choose(thread_id, Choices(agent=agent))

    @cached_property
    def _loop_steps(self) -> LoopSteps:
        from peon_tui.services.looping.landing import LoopLanding
        from peon_tui.services.looping.steps import LoopSteps

        landing = LoopLanding(
            self._dispatcher,
            self.worktrees,
            self.checks,
            self.merges,
            self.pull_requests,
            self.descriptions,
        )
        return LoopSteps(
            self.engine,
            self.store,
            self._sender,
            self.checks,
            self.second_opinions,
            landing,
            self._notifier,
        )

    @cached_property
    def _looks(self) -> PullRequestLooks:
        from peon_tui.services.pull_request_looks import PullRequestLooks

        return PullRequestLooks(self.engine, self.config.paths.data)

    @cached_property
    def agent_apps(self) -> AgentAppService:
        from peon_tui.services.agent_apps import AgentAppService

        return AgentAppService(
            self.config,
            self.engine,
            self._projects,
            self.pool,
            self.importer,
            has_terminal=self._has_terminal,
        )

    @cached_property
    def agents(self) -> AgentService:
        from peon_tui.services.agents import AgentService

        return AgentService(self.config, self.engine, self.pool)

    @cached_property
    def branches(self) -> BranchService:
        from peon_tui.services.branches import BranchService

        return BranchService(
            self._dispatcher,
            self.checkpoints,
            self.checkouts,
            self.operations,
            self.lifecycle,
            self.worktrees,
            self.merges,
            self.sandboxes,
            has_terminal=self._has_terminal,
        )

    @cached_property
    def changes(self) -> ChangeService:
        from peon_tui.services.changes import ChangeService

        return ChangeService(
            self._dispatcher,
            self.store,
            self.checkpoints,
            self.checkouts,
            deferred(lambda: self.operations),
            self.reviews,
        )

    @cached_property
    def checks(self) -> CheckService:
        from peon_tui.services.checks import CheckService

        return CheckService(
            self._dispatcher,
            self._sender,
            self.store,
            self._check_runs,
            self.merges,
            self.forecaster,
        )

    @cached_property
    def descriptions(self) -> DescriptionService:
        from peon_tui.orchestration.side_questions import SideQuestions
        from peon_tui.services.descriptions import DescriptionService

        questions = SideQuestions(self.pool, self._turn_input, self._build)
        return DescriptionService(
            self._dispatcher, self.store, self.worktrees, self.checkouts, questions
        )

    @cached_property
    def doctor(self) -> DoctorService:
        from peon_tui.services.doctor import DoctorService

        return DoctorService(self.config, self._build)

    @cached_property
    def drafts(self) -> DraftService:
        from peon_tui.services.drafts import DraftService

        return DraftService(self.engine, self.store, self.attachments)

    @cached_property
    def events(self) -> EventService:
        from peon_tui.services.events import EventService

        return EventService(self.engine, self.store, self._file_waits)

    @cached_property
    def files(self) -> FileService:
        from peon_tui.services.files import FileService

        return FileService()

    @cached_property
    def forks(self) -> ForkService:
        from peon_tui.orchestration.thread_copies import ThreadCopies
        from peon_tui.services.forks import ForkService

        return ForkService(
            self._dispatcher,
            self.store,
            ThreadCopies(self.engine, self.store, self.attachments),
            self.lifecycle,
            self.changes,
            self.threads,
            self.operations,
        )

    @cached_property
    def host(self) -> HostService:
        from peon_tui.services.host import HostService

        watched = self._watched if self.config.notify else None
        return HostService(
            self.engine,
            deferred(lambda: self.pool),
            self.due_work,
            self.loop_runner,
            watched,
            self._notifier,
        )

    @cached_property
    def imports(self) -> ImportService:
        from peon_tui.services.imports import ImportService
        from peon_tui.wiring.agents import listers

        return ImportService(
            self.importer,
            self.store,
            self._projects,
            partial(listers, self.config),
            apart=self._role in ("window", "server"),
        )

    @cached_property
    def logins(self) -> LoginService:
        from peon_tui.services.logins import LoginService
        from peon_tui.wiring.agents import login_for

        return LoginService(self.config, self.pool, login_for, has_terminal=self._has_terminal)

    @cached_property
    def loops(self) -> LoopService:
        from peon_tui.services.loops import LoopService

        return LoopService(
            self.config,
            self._dispatcher,
            self._projects,
            self.pool,
            self.importer,
            self.turns,
            self.merges,
            self.host.take_up,
        )

    @cached_property
    def merges(self) -> MergeService:
        from peon_tui.services.merge_reasons import MergeReasons
        from peon_tui.services.merges import MergeService

        return MergeService(
            self.engine,
            self._dispatcher,
            self._sender,
            self.operations,
            self.worktrees,
            self._check_runs,
            MergeReasons(self.store),
            self.reviews,
            self.forecaster,
            has_terminal=self._has_terminal,
        )

    @cached_property
    def projects(self) -> ProjectService:
        from peon_tui.services.projects import ProjectService

        return ProjectService(
            self.config,
            self.store,
            self._projects,
            deferred(lambda: self.checkpoint_step),
            self._dispatcher,
        )

    @cached_property
    def pull_requests(self) -> PullRequestService:
        from peon_tui.services.pull_requests import PullRequestService

        return PullRequestService(
            self._dispatcher,
            self._sender,
            self.operations,
            self.worktrees,
            self.descriptions,
            self._looks,
            has_terminal=self._has_terminal,
        )

    @cached_property
    def races(self) -> RaceService:
        from peon_tui.services.races import RaceService

        return RaceService(
            self._dispatcher,
            self._sender,
            self.store,
            self._projects,
            self.checkpoints,
            self.checkouts,
            self.operations,
            self.lifecycle,
            self.changes,
            deferred(lambda: self.templates),
            deferred(lambda: self.loops),
        )

    @cached_property
    def relocation(self) -> RelocationService:
        from peon_tui.services.relocation import RelocationService

        return RelocationService(self._dispatcher, self._projects, self.checkpoints, self.checkouts)

    @cached_property
    def rules(self) -> RuleService:
        from peon_tui.services.rules import RuleService

        return RuleService(self._dispatcher, self.store)

    @cached_property
    def second_opinions(self) -> SecondOpinionService:
        from peon_tui.services.second_opinions import SecondOpinionService

        return SecondOpinionService(
            self.config, self._dispatcher, self._sender, self.store, self.pool, self.changes
        )

    @cached_property
    def shells(self) -> ShellService:
        from peon_tui.services.shells import ShellService

        return ShellService(
            self.engine,
            self._dispatcher,
            self.store,
            self._projects,
            self.checkouts,
            self.operations.ports,
            self.sandboxes,
            has_terminal=self._has_terminal,
        )

    @cached_property
    def status(self) -> StatusService:
        from peon_tui.services.status import StatusService

        return StatusService(self.store, deferred(lambda: self.forecaster))

    @cached_property
    def templates(self) -> TemplateService:
        from peon_tui.services.templates import TemplateService

        return TemplateService(self.config)

    @cached_property
    def plans(self) -> PlanService:
        from peon_tui.services.plans import PlanService

        return PlanService(
            self._dispatcher, self.store, self._projects, self.threads, self.turns, self.operations
        )

    @cached_property
    def tasks(self) -> TaskService:
        from peon_tui.services.tasks import TaskService

        return TaskService(self.engine, self._dispatcher)

    @cached_property
    def threads(self) -> ThreadService:
        from peon_tui.services.threads import ThreadService

        return ThreadService(
            self.config,
            self.engine,
            self._dispatcher,
            self.store,
            deferred(lambda: self._projects),
            deferred(lambda: self.pool),
            deferred(lambda: self.importer),
            deferred(lambda: self.checkouts),
            deferred(lambda: self.operations),
            deferred(lambda: self.lifecycle),
        )

    @cached_property
    def transcripts(self) -> TranscriptService:
        from peon_tui.services.transcripts import TranscriptService

        return TranscriptService(self.store)

    @cached_property
    def turns(self) -> TurnService:
        from peon_tui.services.turns import TurnService

        return TurnService(
            self.engine,
            self._dispatcher,
            deferred(lambda: self._sender),
            deferred(lambda: self._projects),
            deferred(lambda: self.pool),
            deferred(lambda: self.due_work),
            deferred(lambda: self.rules),
            self._secrets,
            deferred(lambda: self.templates),
        )

    @cached_property
    def usage(self) -> UsageService:
        from peon_tui.services.usage import UsageService

        return UsageService(self.config, self.engine, self.store)

    @cached_property
    def worktrees(self) -> WorktreeService:
        from peon_tui.services.worktrees import WorktreeService

        return WorktreeService(
            self._dispatcher,
            self._sender,
            self.store,
            self.checkpoints,
            self.checkouts,
            self.operations,
            self.lifecycle,
            deferred(lambda: self.sandboxes),
            has_terminal=self._has_terminal,
        )
