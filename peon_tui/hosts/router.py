"""Joins this machine's API and the other hosts' into one, which sends each call where it belongs.

Nothing here waits for a host that a call does not name, beyond `LIST_SECONDS` for a list of all.
"""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

from peon_tui.api import Api
from peon_tui.api.events import Unsubscribe
from peon_tui.api.hosts import HostsApi, HostState
from peon_tui.api.wire.operations import Operation, api_of
from peon_tui.config import Config, ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.draft import Draft
from peon_tui.domain.events import Commit
from peon_tui.domain.host_paths import on_host, split_host
from peon_tui.domain.latest_words import LatestWords
from peon_tui.domain.state import Thread
from peon_tui.hosts import routes, ssh
from peon_tui.hosts.drafts import LOCAL_PREFIX, Outbox, forget_drafts, local_scope
from peon_tui.hosts.forwarding import Forwards
from peon_tui.hosts.known_threads import KnownThreads
from peon_tui.hosts.notifier import HostNotifier
from peon_tui.hosts.remote_host import RemoteHost
from peon_tui.hosts.routes import Arguments
from peon_tui.tasks import Tasks

LIST_SECONDS = 2
"""How long a list of all hosts waits for one. After that its threads are listed as last heard."""
FIRST_THREADS = 60
_KEPT_HERE = (
    "drafts.load",
    "drafts.save",
    "drafts.adopt",
    "drafts.keep_unsent",
    "status.fold_project",
)
"""What must work without a link, and so is stored on this machine."""
_NEVER_REMOTE = ("shells.workplace",)
"""Their results decide what runs on this machine, so no host is asked for them."""
_PER_LOGIN = ("usage.on_limits",)
"""Subscriptions whose news would be taken for this machine's."""


class Router(HostsApi):
    """`api` is the joined API, and this is its `hosts`."""

    def __init__(self, config: Config, local: Api, hosts: Iterable[RemoteHost]) -> None:
        self._local, self._hosts = local, {host.name: host for host in hosts}
        self._known, self._tasks = KnownThreads(), Tasks()
        self._forwards = Forwards()
        self._watched: dict[str, list[str]] = {}
        """By host, the threads that the user is looking at."""
        self._deleted: set[str] = set()
        self._in_view: Callable[[], tuple[str, str]] = lambda: ("", "")
        self._listeners: defaultdict[str, list[Callable[..., object]]] = defaultdict(list)
        report = partial(self._tell, "problem")
        self._outbox = Outbox(local, self._tasks, report)
        self._notifier = HostNotifier(config, self._known.latest.get, report)
        if config.notify:
            self._listen("commit", self._notifier.hear)
        self._unsubscribe = local.events.subscribe(self._known.note_local)
        for host in self._hosts.values():
            host.on_change = self._changed
            host.api.events.subscribe(partial(self._hear, host.name))
        self.api = cast(Api, api_of(self._method))
        vars(self.api)["hosts"] = self

    async def close(self) -> None:
        self._unsubscribe()
        self._listeners.clear()
        await asyncio.gather(*(host.close() for host in self._hosts.values()))
        await self._forwards.close()
        await self._notifier.close()
        await self._tasks.cancel()

    async def states(self) -> list[HostState]:
        return [host.state for host in self._hosts.values()]

    def on_change(self, listener: Callable[[HostState], object]) -> Unsubscribe:
        return self._listen("state", listener)

    def on_problem(self, listener: Callable[[str], object]) -> Unsubscribe:
        return self._listen("problem", listener)

    def follow_view(self, in_view: Callable[[], tuple[str, str]]) -> None:
        self._in_view = in_view

    async def connect(self, name: str) -> None:
        await self._host(name).connect(may_ask=True)

    async def terminal_command(
        self, folder: str, script: str, variables: Mapping[str, str]
    ) -> list[str]:
        name, path = split_host(folder)
        return ssh.terminal_command(self._host(name).table, path, script, variables)

    async def forward(self, folder: str, url: str) -> str:
        return await self._forwards.forward(self._host(split_host(folder)[0]).table, url)

    def _host(self, name: str | None) -> RemoteHost:
        if name is None or name not in self._hosts:
            raise PeonError(f"There is no host {name}. Choose from: {', '.join(self._hosts)}.")
        return self._hosts[name]

    def _listen(self, news: str, listener: Callable[..., object]) -> Unsubscribe:
        (listeners := self._listeners[news]).append(listener)
        return partial(listeners.remove, listener)

    def _tell(self, news: str, value: object) -> None:
        for listener in tuple(self._listeners[news]):
            listener(value)

    def _changed(self, state: HostState) -> None:
        async def fetch_and_tell(host: RemoteHost) -> None:
            # Those who hear of the link list its threads, and must find them however slow it is.
            with contextlib.suppress(PeonError, ConfigError):
                self._known.admit(host.name, await host.api.threads.page(FIRST_THREADS))
            self._tell("state", host.state)

        if state.link == "connected":
            # Each link has a server of its own, which has not been told.
            if watched := self._watched.get(state.name):
                self._hosts[state.name].api.host.watch(watched)
            self._tasks.spawn(fetch_and_tell(self._hosts[state.name]))
        else:
            self._tell("state", state)

    def _hear(self, host: str, commit: Commit) -> None:
        if admitted := self._known.admit(host, commit):
            # Once only, or a host could queue writes faster than the store makes them.
            if commit.thread is None and commit.thread_id not in self._deleted:
                self._deleted.add(commit.thread_id)
                self._tasks.spawn(forget_drafts(self._local, local_scope(host, commit.thread_id)))
            self._tell("commit", admitted)

    def _method(self, operation: Operation) -> Callable[..., Any]:
        if operation.shape == "subscription":
            return partial(self._subscribe, operation)
        shapes: dict[str, Callable[..., Any]] = {
            "call": self._call,
            "stream": self._stream,
            "hint": self._hint,
        }
        run = shapes[operation.shape]
        return lambda *args, **kwargs: run(operation, routes.bound(operation, args, kwargs))

    def _subscribe(self, operation: Operation, listener: Callable[..., object]) -> Unsubscribe:
        ends = [operation.of(self._local)(listener)]
        if operation.name == "events.subscribe":
            ends.append(self._listen("commit", listener))
        elif operation.name not in _PER_LOGIN:
            ends += [operation.of(host.api)(listener) for host in self._hosts.values()]

        def unsubscribe() -> None:
            while ends:
                ends.pop()()

        return unsubscribe

    def _route(self, operation: Operation, arguments: Arguments) -> RemoteHost | None:
        """Find the one host of a call, or None for this machine."""
        thread_id, folder = self._in_view()
        in_view = split_host(folder)[0]
        if in_view and thread_id:
            self._known.hosts.setdefault(thread_id, in_view)  # it may not be stored yet
        unnamed = in_view if routes.is_for_host_in_view(operation) else None
        [name] = routes.hosts_named(arguments, self._known.hosts) or [unnamed]
        return self._host(name) if name else None

    def _hint(self, operation: Operation, arguments: Arguments) -> None:
        if host := self._route(operation, arguments):
            operation.of(host.api)(**routes.for_host(arguments))
        else:
            operation.of(self._local)(**arguments)
        if operation.name == "host.watch":
            self._watch_on_hosts(arguments["thread_ids"])

    def _watch_on_hosts(self, thread_ids: Sequence[str]) -> None:
        """Tell each host which of its own threads are in view, if that has changed."""
        for name, host in self._hosts.items():
            own = [id for id in thread_ids if self._known.hosts.get(id) == name]
            if own != self._watched.get(name, []):
                self._watched[name] = own
                host.api.host.watch(own)

    async def _stream(
        self, operation: Operation, arguments: Arguments
    ) -> AsyncGenerator[Any, None]:
        host = self._route(operation, arguments)
        api, given = (host.api, routes.for_host(arguments)) if host else (self._local, arguments)
        async with contextlib.aclosing(operation.of(api)(**given)) as items:
            async for item in items:
                yield item

    async def _call(self, operation: Operation, arguments: Arguments) -> Any:
        if operation.name in _KEPT_HERE:
            return await operation.of(self._local)(**self._with_local_scopes(arguments))
        if operation.name == "status.folded_projects":
            folded = await self._local.status.folded_projects()
            return [project.removeprefix(LOCAL_PREFIX) for project in folded]
        if operation.name == "drafts.history":
            return await self._history(arguments["scope"])
        if operation.name.startswith("files."):
            arguments = self._with_typed_host(arguments)
        if listed := next((name for name in routes.LISTS if name in arguments), None):
            return await self._ask_each_about_its_own(operation, arguments, listed)
        host = self._route(operation, arguments)
        if host is None:
            everywhere = routes.is_for_every_host(operation)
            if everywhere and not routes.hosts_named(arguments, self._known.hosts):
                return await self._ask_all(
                    operation, dict.fromkeys([None, *self._hosts], arguments)
                )
        elif operation.name in _NEVER_REMOTE:
            raise PeonError(f"That works only on this machine, and the thread is on {host.name}.")
        elif operation.name in ("turns.send", "turns.start"):
            return await self._outbox.send(host, operation, arguments)
        elif operation.name == "threads.get" and host.state.link != "connected":
            return self._known.latest.get(arguments["thread_id"])
        elif operation.name == "projects.usual_setup" and not arguments.get("insist"):
            arguments["agent"] = await host.api.agents.choose()  # the caller's is this machine's
        return await self._ask(host, operation, arguments)

    async def _ask(
        self, host: RemoteHost | None, operation: Operation, arguments: Arguments
    ) -> Any:
        if host is None:
            self._known.note_local(result := await operation.of(self._local)(**arguments))
            return result
        result = await operation.of(host.api)(**routes.for_host(arguments))
        admitted = self._known.admit(host.name, result)
        if admitted is None and result is not None:
            raise PeonError(f"{host.name} sent a thread that is another machine's, or too large.")
        if isinstance(admitted, dict) and "thread_ids" in arguments:
            return {id: admitted[id] for id in arguments["thread_ids"] if id in admitted}
        return routes.with_marked_paths(host.name, operation, admitted)

    async def _ask_all(self, operation: Operation, calls: Mapping[str | None, Arguments]) -> Any:
        """Join the lists or maps of several hosts. One that fails or is slow is left out."""

        async def ask(host: RemoteHost) -> Any:
            if host.state.link == "connected":
                with contextlib.suppress(TimeoutError, PeonError, ConfigError):
                    async with asyncio.timeout(LIST_SECONDS):
                        return await self._ask(host, operation, calls[host.name])
            if operation.output != list[Thread]:
                return ()
            archived = calls[host.name].get("archived", False)
            return [each for each in self._known.of_host(host.name) if each.archived == archived]

        joined = await self._ask(None, operation, calls[None])
        for part in await asyncio.gather(*(ask(self._host(name)) for name in calls if name)):
            joined = joined | dict(part) if isinstance(joined, dict) else [*joined, *part]
        if operation.output == list[Thread]:
            joined.sort(key=lambda t: (not (t.busy or t.pinned or t.unread), -t.updated_at))
        elif operation.name == "transcripts.search":
            joined.sort(key=lambda hit: -hit.at)
        return joined

    async def _ask_each_about_its_own(
        self, operation: Operation, arguments: Arguments, listed: str
    ) -> Any:
        items: dict[str | None, list[str]] = {None: []}
        for item in arguments[listed]:
            host = split_host(item)[0] if listed == "paths" else self._known.hosts.get(item)
            items.setdefault(host, []).append(item)
        calls = {host: arguments | {listed: own} for host, own in items.items()}
        joined = await self._ask_all(operation, calls)
        if operation.name == "status.latest_words":
            return dict.fromkeys(arguments[listed], LatestWords()) | joined
        if listed == "paths":
            return [path for path in arguments[listed] if path in joined]
        return joined

    def _with_typed_host(self, arguments: Arguments) -> Arguments:
        """Let a path that the user typed, or a file's name, choose the host and not its folder."""
        if "typed" in arguments:
            host, path = split_host(arguments["typed"])
            if host in self._hosts:
                from_home = path if path.startswith(("/", "~")) else f"~/{path}"
                return {"folder": on_host(host, "/"), "typed": from_home}
            if arguments["typed"].startswith(("/", "~")):
                return arguments | {"folder": "/"}
        elif len(names := arguments.get("names", ())) == 1:
            host, path = split_host(names[0])
            if host in self._hosts:
                return {"folder": on_host(host, "/"), "names": [path]}
        return arguments

    def _host_of_scope(self, scope: str) -> str | None:
        return split_host(scope)[0] or self._known.hosts.get(scope)

    def _with_local_scopes(self, arguments: Arguments) -> Arguments:
        scopes = {
            name: local_scope(host, scope)
            for name in ("scope", "project", "thread_id")
            if (scope := arguments.get(name)) and (host := self._host_of_scope(scope))
        }
        return arguments | scopes

    async def _history(self, scope: str) -> list[Draft | str]:
        """List what is unsent here, and then the prompts of the scope's host."""
        if (name := self._host_of_scope(scope)) is None:
            return await self._local.drafts.history(scope)
        here = await self._local.drafts.history(local_scope(name, scope))
        with contextlib.suppress(TimeoutError, PeonError):
            async with asyncio.timeout(LIST_SECONDS):
                there = await self._host(name).api.drafts.history(split_host(scope)[1])
            unsent = [entry for entry in here if isinstance(entry, Draft)]
            return [*unsent, *(entry for entry in there if isinstance(entry, str))]
        return here
