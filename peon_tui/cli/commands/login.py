"""`peon login`: logs in to an agent, in one of the ways that it offers."""

import contextlib
import sys
from argparse import Namespace
from functools import partial

from peon_tui.api import Api
from peon_tui.api.logins import LoginChoice
from peon_tui.cli.common import print_err, print_out, table, with_api
from peon_tui.cli.exits import ExitCode
from peon_tui.config import Config, ConfigError


def run(args: Namespace, config: Config) -> int:
    # The answer may take any time, for which the store must not be held open.
    choices: list[LoginChoice] = []
    if not args.method:
        status = with_api(partial(_list, choices))(args, config)
        if args.list or status:
            return status
        args.method = _pick(choices)
    return with_api(_log_in)(args, config)


async def _list(choices: list[LoginChoice], args: Namespace, api: Api) -> int:
    choices += await api.logins.choices(await api.agents.choose(args.agent))
    if args.list:
        print_out(table([[each.id, each.name, each.description] for each in choices]))
    return ExitCode.OK


def _pick(choices: list[LoginChoice]) -> str:
    if len(choices) == 1:
        return choices[0].id
    if sys.stdin.isatty():
        numbered = {str(number): each for number, each in enumerate(choices, 1)}
        print_err(table([[n, each.name, each.description] for n, each in numbered.items()]))
        print(f"Which one? [1-{len(choices)}] ", end="", file=sys.stderr, flush=True)
        if chosen := numbered.get(sys.stdin.readline().strip()):
            return chosen.id
    raise ConfigError(f"Choose a way to log in with --method: {', '.join(c.id for c in choices)}.")


async def _log_in(args: Namespace, api: Api) -> int:
    agent = await api.agents.choose(args.agent)
    print_err(f"Logging in to {agent}. It may open your browser.")
    async with contextlib.aclosing(api.logins.log_in(agent, args.method)) as lines:
        async for line in lines:
            print_err(line)
    print_out(f"Logged in to {agent}.")
    return ExitCode.OK
