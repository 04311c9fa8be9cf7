"""Checks what is asked of a loop, and starts it. `looping` carries it out."""

import math
from collections.abc import Callable
from pathlib import Path

from peon_tui.api.loops import LoopsApi
from peon_tui.config import Config, ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import CreateThread, RecordLanding, StartLoop
from peon_tui.domain.loops import LoopGoal
from peon_tui.domain.messages import Prompt
from peon_tui.domain.safe_text import storable
from peon_tui.domain.state import Setup, Thread
from peon_tui.git.landing.pushing import standing
from peon_tui.git.repository import Checkout
from peon_tui.orchestration.history.importer import HistoryImporter
from peon_tui.orchestration.projects import Projects
from peon_tui.orchestration.reactors.agent_pool import AgentPool
from peon_tui.providers.presets import choose_agent
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.services.merges import MergeService
from peon_tui.services.pull_request_looks import pull_request_of
from peon_tui.services.turns import TurnService

_ALWAYS_PASSES = "true"
"""The check of a followed pull request that has only its CI. Running it finds weakened tests."""


class LoopService(LoopsApi):
    def __init__(
        self,
        config: Config,
        dispatcher: Dispatcher,
        projects: Projects,
        pool: AgentPool,
        importer: HistoryImporter,
        turns: TurnService,
        merges: MergeService,
        take_up: Callable[[], None],
    ) -> None:
        self._config, self._dispatcher, self._projects = config, dispatcher, projects
        self._pool, self._importer, self._turns, self._take_up = pool, importer, turns, take_up
        self._merges = merges

    async def start(
        self,
        thread_id: str,
        goal: LoopGoal,
        prompt: Prompt | None = None,
        setup: Setup | None = None,
    ) -> None:
        command: CreateThread | StartLoop
        if setup:
            if prompt is None:
                raise PeonError("A new thread needs a prompt.")
            setup = setup.but(wants_worktree=setup.wants_worktree or bool(goal.land))
            command = await self._turns.creation(thread_id, setup, prompt)
            command = command.but(goal=await self.completed(goal, setup))
        else:
            goal = await self.completed(goal, await self._dispatcher.thread(thread_id))
            await self._importer.refresh(thread_id)
            thread = await self._dispatcher.thread(thread_id)
            if prompt:
                prompt = await self._turns.checked(thread_id, thread, prompt)
            elif thread.unfinished and not thread.continue_at:
                prompt = await self._turns.continuation(thread_id)
            idle = not (prompt or thread.busy or thread.looping)
            if idle and goal.land and thread.worktree and thread.landing == "merged":
                await self._notice_work_since_merge(thread)
            unpushed = idle and goal.follow and await _has_unpushed_work(thread)
            command = StartLoop(thread_id=thread_id, goal=goal, prompt=prompt, unpushed=unpushed)
        await self._dispatcher.dispatch(command)
        self._take_up()

    async def follow_pull_request(self, thread_id: str, rounds: int = 5) -> None:
        thread = await self._dispatcher.thread(thread_id)
        check = (await self._projects.trusted_config(thread.project)).check.strip()
        goal = LoopGoal(check=check or _ALWAYS_PASSES, rounds=rounds, land="pr", follow=True)
        await self.start(thread_id, goal)

    async def take_up(self) -> None:
        self._take_up()

    async def completed(self, goal: LoopGoal, setup: Setup) -> LoopGoal:
        """Fill in the project's check, or refuse a goal that cannot be reached."""
        await self._dispatcher.require_user("start a loop")
        usual = (await self._projects.trusted_config(setup.project)).check.strip()
        if not (check := storable(goal.check).strip() or usual):
            raise ConfigError(
                f'There is no check to pass. Give one, or add check = "make test" to '
                f"{setup.project}/.peon.toml."
            )
        for name in ("rounds", "max_cost", "max_tokens", "max_seconds"):
            if (value := getattr(goal, name)) is not None and not 0 < value < math.inf:
                raise ConfigError(f"A loop's {name} must be above 0, and it is {value}.")
        if setup.mode == "plan":
            raise ConfigError("In plan mode the agent can mend nothing. Choose another mode.")
        if goal.land or goal.follow:
            _require_able_to_land(setup, goal)
        if goal.reviewer:
            await self._require_reviewer(goal.reviewer, setup)
        return goal.but(check=check, at_root=check == usual)

    async def _notice_work_since_merge(self, thread: Thread) -> None:
        """Keep a merged thread from counting as landed, if its worktree has newer work."""
        if (pull := thread.pull_request) and pull.status.state == "merged":
            if await _has_unpushed_work(thread):
                raise PeonError(
                    "The pull request was merged without the latest work. Land that with /pr."
                )
        elif (await self._merges.preview(thread.id, check="")).method != "already merged":
            await self._dispatcher.dispatch(RecordLanding(thread_id=thread.id, landing="unmerged"))

    async def _require_reviewer(self, agent: str, setup: Setup) -> None:
        if choose_agent(self._config, agent).name == setup.agent:
            raise ConfigError(f"{agent} cannot review its own work. Choose another agent.")
        if "plan" not in (await self._pool.profile(agent, setup.project)).capabilities.modes:
            raise ConfigError(
                f"{agent} cannot review: it has no plan mode, or has yet to run and say so."
            )


async def _has_unpushed_work(thread: Thread) -> bool:
    """Look at the files, which may have changed since the last look at the pull request."""
    pull = pull_request_of(thread)
    if not thread.worktree or (pull.is_open and pull.status.behind):
        return False
    checkout = await Checkout.containing(Path(thread.worktree.path))
    return (await standing(checkout, pull.status.head or pull.pushed, pull.pushed))[1]


def _require_able_to_land(setup: Setup, goal: LoopGoal) -> None:
    thread = setup if isinstance(setup, Thread) else None
    if setup.race:
        raise ConfigError("A racer does not land by itself. Keep the one that you prefer.")
    if not (setup.wants_worktree or (thread and thread.worktree)):
        raise ConfigError("Only a worktree can land, and this thread has none.")
    if goal.follow and not (thread and goal.land == "pr" and pull_request_of(thread).is_open):
        raise ConfigError("Only an open pull request can be followed.")
