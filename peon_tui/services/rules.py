"""Lists, adds and revokes a project's rules."""

import contextlib

from peon_tui.api.rules import RulesApi
from peon_tui.config import ConfigError
from peon_tui.domain.basics import PeonError
from peon_tui.domain.commands import UpdateThread
from peon_tui.domain.messages import Notice
from peon_tui.domain.patterns import DOMAIN, checked_rule, covering
from peon_tui.domain.rules.decision import Rejected
from peon_tui.domain.state import Settings
from peon_tui.services.arguments import absolute
from peon_tui.services.dispatcher import Dispatcher
from peon_tui.store.store import Store

ENTRIES_SEARCHED = 1000


class RuleService(RulesApi):
    def __init__(self, dispatcher: Dispatcher, store: Store) -> None:
        self._dispatcher, self._store = dispatcher, store

    async def of_project(self, project: str) -> list[str]:
        return list(await self._store.project_rules(absolute(project)))

    async def allow(self, project: str, rule: str) -> str:
        await self._dispatcher.require_user("add a rule")
        await self._store.add_project_rule(absolute(project), rule := _checked(rule))
        await self.answer_waiting(project)
        return rule

    async def blocked_domains(self, thread_id: str) -> list[str]:
        thread = await self._dispatcher.thread(thread_id)
        rules = await self._store.project_rules(thread.project)
        entries = await self._store.entries(thread_id, max(0, thread.size - ENTRIES_SEARCHED))
        notices = (e.message for e in reversed(entries) if isinstance(e.message, Notice))
        domains = dict.fromkeys(each.blocked_domain for each in notices if each.blocked_domain)
        return [domain for domain in domains if not covering(rules, ((DOMAIN + domain,),))]

    async def revoke(self, project: str, rule: str) -> str:
        await self._dispatcher.require_user("revoke a rule")
        if not await self._store.remove_project_rule(absolute(project), rule := _checked(rule)):
            raise PeonError(f"This project has no rule “{rule}”. See `peon allow --list`.")
        return rule

    async def answer_waiting(self, project: str) -> None:
        """Have each of the project's waiting requests judged again, by the rules as they are."""
        for thread in await self._store.threads(-1, project=project):
            if thread.requests:
                with contextlib.suppress(Rejected):  # it has been deleted meanwhile
                    unchanged = UpdateThread(thread_id=thread.id, settings=Settings())
                    await self._dispatcher.dispatch(unchanged)


def _checked(rule: str) -> str:
    try:
        return checked_rule(rule)
    except PeonError as error:
        raise ConfigError(str(error)) from error
