"""The command line. Each command is a module here, imported only when it is run."""

import importlib
import os
import sys
from collections.abc import Sequence

from peon_tui.cli.exits import ExitCode, complain
from peon_tui.cli.parser import COMMANDS, parse


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    command = COMMANDS[args.command]
    if command.outlives_terminal:
        from peon_tui.cli.background import fork

        fork()

    from peon_tui.config import ConfigError, Paths, load_config
    from peon_tui.domain.basics import PeonError

    try:
        module = importlib.import_module(f"peon_tui.cli.{command.module or args.command}")
        status: int = module.run(args, load_config(Paths.of_user()))
        sys.stdout.flush()
    except ConfigError as error:
        return complain(error, ExitCode.USAGE)
    except PeonError as error:
        return complain(error, ExitCode.FAILED)
    except KeyboardInterrupt:
        return ExitCode.INTERRUPTED
    except BrokenPipeError:
        # Python flushes again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return ExitCode.CLOSED_PIPE
    return status
