"""Prompt templates. `turns` and `races` fill one in when a prompt is `/NAME ARGUMENTS`."""

from typing import Protocol

from peon_tui.domain.agents import SlashCommand


class TemplatesApi(Protocol):
    async def commands(self, project: str) -> list[SlashCommand]:
        """List the project's templates and the user's. Of two with one name, the project's wins."""
