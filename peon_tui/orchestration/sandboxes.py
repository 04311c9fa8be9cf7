"""Says which threads are confined, and draws up the sandbox for all that runs their code."""

import asyncio
import os
import sys
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from pathlib import Path

import peon_tui
from peon_tui.config import Config
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import AddNotice
from peon_tui.domain.sandbox import SECRET_PLACES, SECRETS, domains_in, renamed_settings
from peon_tui.domain.shell_runs import PORT_VARIABLE, port_environment
from peon_tui.domain.state import Setup, Thread
from peon_tui.git.confined_hooks import has_hooks
from peon_tui.git.control_files import control_files, drivers_that_load_code
from peon_tui.git.errors import NotARepository
from peon_tui.git.repository import Checkout
from peon_tui.git.worktrees.hooks import choose_hooks
from peon_tui.orchestration.engine import OrchestrationEngine
from peon_tui.processes.shell import run_shell
from peon_tui.providers.presets import PRESETS, known_agents
from peon_tui.providers.sandbox.needs import (
    PROJECT_SETTINGS,
    PROJECT_SETTINGS_IF_PRESENT,
    PROJECT_SETTINGS_RENAMED_IF_NEW,
    AgentNeeds,
    expand,
)
from peon_tui.providers.sandbox.new_settings import rename_new_settings
from peon_tui.providers.sandbox.policy import Policy, SandboxUnavailable, installed
from peon_tui.providers.sandbox.registries import registry_hosts
from peon_tui.providers.sandbox.reports import SandboxReports
from peon_tui.store.store import Store


class Sandboxes:
    """Each `for_` method gives the words to put before a program: none, outside the sandbox."""

    def __init__(self, config: Config, engine: OrchestrationEngine, store: Store) -> None:
        self._config, self._engine, self._store = config, engine, store

    async def confines(self, setup: Setup) -> bool:
        """Say whether a thread is in the sandbox. One that reviews such a thread is too."""
        reviewed = await self._engine.thread(setup.reviews) if setup.reviews else None
        return "sandbox" in (setup.mode, reviewed and reviewed.mode)

    def rename_new_settings(self) -> list[Path]:
        """Rename the agents' settings that any sandbox has made. Returns those that stay."""
        left = []
        for new in rename_new_settings(self._config.paths.data / "sandbox"):
            if new.renamed:
                notice = renamed_settings(new.path, new.renamed)
                self._engine.post(AddNotice(thread_id=new.thread_id, notice=notice))
            else:
                left.append(Path(new.path))
        return left

    def _require_no_new_settings(self, folder: Path) -> None:
        for path in self.rename_new_settings():
            if folder.resolve().is_relative_to(str(path.parent).removesuffix("/.github")):
                raise PeonError(f"A sandbox made {path}, which peon cannot rename. Remove it.")

    async def for_agent(self, thread_id: str, setup: Setup) -> tuple[str, ...]:
        if not await self.confines(setup):
            self._require_no_new_settings(Path(setup.cwd))
            return ()
        agent = known_agents(self._config).get(setup.agent)
        attachments = self._config.paths.data / "attachments" / thread_id
        attachments.mkdir(mode=0o700, parents=True, exist_ok=True)
        needs = AgentNeeds(agent) if agent else None
        return await self._command(thread_id, setup, Path(setup.cwd), needs, attachments)

    async def for_commands(self, setup: Setup, folder: Path) -> tuple[str, ...]:
        """Confine a set-up, a check or a hook to the checkout that holds `folder`."""
        if not await self.confines(setup):
            return ()
        return await self._command(setup.id if isinstance(setup, Thread) else "", setup, folder)

    async def choose_hooks(self, thread: Thread, project: Checkout, worktree: Checkout) -> None:
        """Prepare the hooks that judge a worktree's commits, merges and pushes."""
        try:
            sandbox = await self.for_commands(thread, worktree.root)
        except SandboxUnavailable as error:
            # Work that meets no hook can still land.
            sandbox = ("/bin/sh", "-c", 'printf "%s\\n" "$0" >&2; exit 1', str(error))
        await choose_hooks(project, worktree, sandbox)

    async def require_no_hooks(self, thread: Thread, checkout: Checkout) -> None:
        """Refuse a commit in the user's own checkout, where peon does not confine hooks."""
        if await self.confines(thread) and await has_hooks(checkout.git):
            raise PeonError(
                "Your git hooks would run this thread's code outside its sandbox. "
                "Read its diff, then choose another mode or commit with git."
            )

    async def run_shell(
        self, thread: Thread, command: str, folder: str, show: Callable[[str], Awaitable[None]]
    ) -> int:
        """Run a command on a thread's files, confined if the thread is."""
        ports = port_environment(thread.port)
        if not (sandbox := await self.for_commands(thread, Path(folder))):
            return await run_shell(command, folder, show, variables=ports)
        post = self._engine.post
        reports = SandboxReports(lambda said: post(AddNotice(thread_id=thread.id, notice=said)))
        status = await run_shell(command, folder, show, sandbox, reports.feed, ports)
        self.rename_new_settings()
        if failure := reports.failure:
            raise failure
        reports.flush()
        return status

    async def _command(
        self,
        thread_id: str,
        setup: Setup,
        folder: Path,
        agent: AgentNeeds | None = None,
        *readable: Path,
    ) -> tuple[str, ...]:
        self._require_no_new_settings(folder)  # or this sandbox would take them for the user's
        folder = folder.resolve()
        try:
            checkout = await Checkout.containing(folder)
            root, control = checkout.root, await control_files(checkout)
            readable += (checkout.common_dir,)
            if drivers := await drivers_that_load_code(checkout):
                raise SandboxUnavailable(
                    f"git's setting {drivers[0]} could run the thread's code outside it. "
                    "Have that name a program outside the checkout by its absolute path, "
                    "with only flags after it. Python also needs -P."
                )
        except NotARepository:
            root, control = folder, {}
        if (own := Path(setup.cwd).resolve()).is_relative_to(root):
            folder = own  # a check at the root must leave the agent's subfolder guarded too
        domains = domains_in(await self._store.project_rules(setup.project))
        writable = agent is None or setup.mode != "plan"

        def command() -> tuple[str, ...]:
            files = _Files(root, folder, control, writable)
            hosts = [*registry_hosts(root, Path(setup.project)), *domains]
            policy = _policy(self._config, files, agent, readable, hosts)
            return replace(policy, thread=thread_id, root=str(root)).command()

        return await asyncio.to_thread(command)


class _Files:
    """A thread's files, and those among them that programs outside the sandbox would run."""

    def __init__(
        self, root: Path, folder: Path, control: dict[Path, str | None], writable: bool
    ) -> None:
        self.root, self.write = root, [root] * writable
        self.folders = folders = [f for f in (folder, *folder.parents) if f.is_relative_to(root)]
        held = [each / name for each in folders for name in PROJECT_SETTINGS]
        # With either of these, a folder could pass for a repository, with settings of its own.
        plain = [each for each in folders if each != root or not control]
        held += [each / name for each in plain for name in (".git", "HEAD")]
        inside = {p: empty for p, empty in control.items() if p.resolve().is_relative_to(root)}
        self.placeholders = dict.fromkeys(held) | inside if writable else {}
        watched = [each / name for each in folders for name in PROJECT_SETTINGS_RENAMED_IF_NEW]
        self.missing = [
            path
            for path in watched * writable
            if not (os.path.lexists(path) or path.parent.is_symlink())
        ]
        names = (*PROJECT_SETTINGS_IF_PRESENT, ".peon.toml")
        present = [each / name for each in folders for name in names]
        self.protected = [*control, *filter(os.path.exists, [*present, *_programs_of_peon()])]


def _programs_of_peon() -> list[Path]:
    """List where peon gets its own code and programs. A project's environment may be among them."""
    packages = [each for each in installed()[1].parents if each.name == "node_modules"]
    on_path = [Path(each) for each in os.get_exec_path() if os.path.isabs(each)]
    return [Path(peon_tui.__file__).parent, Path(sys.prefix), *packages, *on_path]


def _policy(
    config: Config,
    files: _Files,
    agent: AgentNeeds | None,
    readable: Iterable[Path],
    domains: list[str],
) -> Policy:
    settings, paths = config.sandbox, config.paths
    for kept in (Path.home(), paths.data, paths.config_file):
        if kept.resolve().is_relative_to(files.root):
            raise SandboxUnavailable(f"{files.root} holds {kept}. Work in a project's own folder.")
    agents = [*PRESETS, *known_agents(config).values()]
    logins = {path for each in agents for path in AgentNeeds(each).own}
    hidden = [paths.data, paths.config_file.parent, *(expand(s, os.environ) for s in SECRETS)]
    hidden += logins - set(agent.own if agent else ())
    hidden += [*_moved_secrets(), *map(Path, settings.hide)]
    state, placeholders, protected = [], dict(files.placeholders), list(files.protected)
    if agent:
        state = agent.state
        placeholders |= agent.settings | agent.ignore_files(files.folders)
        protected += agent.scripts
    protected += placeholders
    if agent:
        placeholders |= dict.fromkeys(agent.private)
        hidden += agent.private
    write = _real([*files.write, *state, *map(Path, settings.write)])
    opened = _real(map(Path, settings.read))
    return Policy(
        records=str(paths.data / "sandbox"),
        write=write,
        state=_real(state),
        # The link too, since replacing it is as good as writing to its target.
        protected=tuple(
            path
            for path in sorted({*map(os.path.abspath, protected), *_real(protected)})
            if any(Path(path).is_relative_to(each) for each in write)
        ),
        placeholders=tuple((str(path), content) for path, content in placeholders.items()),
        missing=tuple(map(str, files.missing)),
        hidden=tuple(path for path in _real(hidden) if path not in opened),
        read=(*_real([files.root, *readable]), *opened),
        domains=(*settings.domains, *domains, *(agent.domains if agent else ())),
        variables=(PORT_VARIABLE, *settings.env, *(agent.variables if agent else ())),
    )


def _moved_secrets() -> list[Path]:
    named = (Path(p) for name in SECRET_PLACES for p in os.environ.get(name, "").split(os.pathsep))
    whole = (path for path in named if path.is_absolute() and not path.is_relative_to("/dev"))
    return [path for path in whole if not Path.home().is_relative_to(path)]


def _real(paths: Iterable[Path]) -> tuple[str, ...]:
    return tuple(sorted({os.path.realpath(path) for path in paths}))
