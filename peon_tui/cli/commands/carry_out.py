"""`peon carry-out`: has a thread's plan carried out, in the background."""

from argparse import Namespace
from functools import partial

from peon_tui.api import Api
from peon_tui.api.threads import Choices
from peon_tui.cli.common import continue_in_background, print_out, with_api
from peon_tui.cli.exits import ExitCode
from peon_tui.cli.hints import with_host
from peon_tui.cli.prompts import read_prompt, require_trust
from peon_tui.config import Config


def run(args: Namespace, config: Config) -> int:
    # Standard input may take any time, for which the store must not be held open.
    edited = "" if args.plan is None else read_prompt(args.plan).text
    return with_api(partial(_run, edited))(args, config)


async def _run(edited: str, args: Namespace, api: Api) -> int:
    thread = await api.threads.find(args.id)
    await require_trust(api, thread.project)
    plan = await api.plans.latest(thread.id)
    agent = await api.agents.choose(args.agent or thread.agent)
    choices = Choices(agent=agent, mode=args.mode, wants_worktree=args.worktree or None)
    await api.plans.carry_out(thread.id, plan.but(text=edited or plan.text), choices)
    print_out(with_host(f"Sent the plan to {agent}. To wait for it: peon wait {thread.id}"))
    await continue_in_background(api, ExitCode.OK)
    return ExitCode.OK
