"""How a new thread is set up: as the project's last one was, unless the user says otherwise."""

from peon_tui.domain.state import Setup
from peon_tui.providers.presets import known_agents
from peon_tui.services.core import Core

_KEY = "choices"


async def remember_choices(core: Core, setup: Setup) -> None:
    """Full access is never carried over: it is chosen by name, each time."""
    safe = setup.but(mode="ask") if setup.mode == "full" else setup
    choices = safe.model_dump(include={"agent", "model", "effort", "mode"})
    await core.store.remember(setup.project, _KEY, choices)


async def usual_setup(core: Core, folder: str, agent: str, *, insist: bool = False) -> Setup:
    """`agent` serves where the project has no other installed, or everywhere with `insist`."""
    project = await core.projects.root(folder)
    last = await core.store.recall(project, _KEY) or {}
    last_agent = known_agents(core.config).get(last.get("agent", ""))
    if last_agent and last_agent.path and (last_agent.name == agent or not insist):
        return Setup(project=project, cwd=folder, **last)
    return Setup(project=project, cwd=folder, agent=agent)
