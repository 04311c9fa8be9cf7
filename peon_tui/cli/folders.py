"""The folder that a command is to work in."""

import os

from peon_tui.cli.parser import COMMANDS
from peon_tui.config import ConfigError, suggestion
from peon_tui.domain.safe_text import storable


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
