"""A project's rules: what its agents may do without asking, in every thread and worktree.

A rule is a pattern such as `pytest *`, `mcp:SERVER.TOOL` or `domain:NAME`, or one exact command.
"""

from typing import Protocol


class RulesApi(Protocol):
    async def of_project(self, project: str) -> list[str]:
        """List the project's rules, in alphabetical order."""

    async def allow(self, project: str, rule: str) -> str:
        """Add a rule, answer the waiting requests that it allows, and return it as it is kept."""

    async def blocked_domains(self, thread_id: str) -> list[str]:
        """List the domains that a thread's sandbox has blocked and no rule allows, latest first."""

    async def revoke(self, project: str, rule: str) -> str:
        """Remove a rule, and return it as it was kept. Refuses one that the project lacks."""
