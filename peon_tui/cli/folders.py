"""The folder that a command is to work in."""

import os

from peon_tui.api import Api
from peon_tui.cli.parser import COMMANDS
from peon_tui.config import ConfigError, suggestion, with_tilde
from peon_tui.domain.basics import PeonError
from peon_tui.domain.safe_text import storable


async def chosen_folder(host: str | None, api: Api, path: str = ".") -> str:
    """Return `existing_folder` or, with --host, the folder of the same name there.

    A folder in the user's home stands for the same in the home there, since the shell expands ~.
    """
    if host is None:
        return existing_folder(path)
    try:
        typed = path if path.startswith("~") else with_tilde(os.path.abspath(path))
        return await api.files.find_folder("/", typed)
    except (PeonError, FileNotFoundError) as error:
        raise ConfigError(f"On {host}: {error}") from error


def existing_folder(path: str = ".") -> str:
    """Return the absolute path of a folder on the command line. A wrong one is a usage error."""
    try:
        folder = os.path.realpath(path)
    except FileNotFoundError as error:
        raise ConfigError("The current folder has been deleted. Change to another.") from error
    if not os.path.isdir(folder):
        guess = suggestion(path, [name for name in COMMANDS if name])
        hint = guess if guess.endswith("?") else "See `peon --help`."
        raise ConfigError(f"{path} is not a folder. {hint}")
    if storable(folder) != folder:
        raise ConfigError(f"The name of the folder {folder!a} is not UTF-8. Rename it.")
    return folder
