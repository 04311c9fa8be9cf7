"""The command line. Each command is a module of `commands`, imported only when it is run."""

import importlib
import io
import os
import sys
from argparse import Namespace
from collections.abc import Sequence

from peon_tui.cli.exits import ExitCode, drop_unprinted, report_error, stop_printing
from peon_tui.cli.parser import COMMANDS, parse
from peon_tui.cli.tuning import defer_garbage_collection, leave_out_optional_modules


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command that the arguments name, and return its exit code."""
    # A closed one's descriptor would go to a lock or a pipe, which detaching then replaces.
    for name in ("stdin", "stdout", "stderr"):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "r+"))  # noqa: SIM115
    leave_out_optional_modules()
    try:
        return _run(parse(sys.argv[1:] if argv is None else argv))
    finally:
        drop_unprinted()


def _run(args: Namespace) -> int:
    command = COMMANDS[args.command]
    if command.outlives_terminal:
        from peon_tui.cli.background import fork

        fork()

    from peon_tui.cli.hints import choose_host
    from peon_tui.config import ConfigError, Paths, load_config
    from peon_tui.domain.basics import PeonError

    flags = {name: [each.name for each in other.arguments] for name, other in COMMANDS.items()}
    choose_host(getattr(args, "host", None), [name for name in flags if "--host" in flags[name]])
    defer_garbage_collection()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        module = importlib.import_module(f"peon_tui.cli.commands.{command.module or args.command}")
        status: int = module.run(args, load_config(Paths.of_user()))
        sys.stdout.flush()
    except ConfigError as error:
        return report_error(error, ExitCode.USAGE)
    except PeonError as error:
        return report_error(error, ExitCode.FAILED)
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except OSError as error:
        return stop_printing(error)
    return status
