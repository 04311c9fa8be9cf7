"""The line that says which hosts are unreachable. It also loads the threads of one that is back."""

from peon_tui.api import Api
from peon_tui.api.hosts import HostsApi, HostState
from peon_tui.domain.host_paths import split_host
from peon_tui.ui.error_reporting import report_errors
from peon_tui.ui.state.thread_cache import ThreadCache
from peon_tui.ui.widgets.host_status import HostStatus
from peon_tui.ui.window.view import Window


class HostLine(HostStatus):
    def __init__(self, api: Api, hosts: HostsApi, window: Window, cache: ThreadCache) -> None:
        super().__init__(hosts)
        self._api, self._window, self._threads = api, window, cache
        self._subscriptions.append(
            hosts.on_problem(lambda text: self.app.notify(text, severity="error"))
        )

    def on_click(self) -> None:
        self._window.perform("connect")

    def _changed(self, state: HostState) -> None:
        before = self._states.get(state.name)
        super()._changed(state)
        if state.link == "connected" and not (before and before.link == "connected"):
            self.run_worker(self._list_threads(state.name))

    async def _list_threads(self, host: str) -> None:
        with report_errors(self):
            await self._threads.load_again(self._api)
        for pane in self._window.grid.panes:
            if pane.thread_id and split_host(pane.setup.cwd)[0] == host:
                pane.transcript.read_again()
        self._window.redraw()
