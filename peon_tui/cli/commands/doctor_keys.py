"""The part of `peon doctor` that says which keys this terminal will not deliver."""

import os
import re
import select
import termios
import tty

from peon_tui.config import Config, ConfigError
from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.terminal.limits import NO_SHIFT_ENTER, KeyLimit, in_gnu_screen, key_limits

ANSWER_SECONDS = 1.0
# Every terminal answers the second query, so no answer to the first means no.
_KITTY_KEYS_THEN_IDENTITY = b"\x1b[?u\x1b[c"
_KITTY_KEYS, _IDENTITY = re.compile(rb"\x1b\[\?\d+u"), re.compile(rb"\x1b\[\?[\d;]*c")


def undelivered_keys(config: Config) -> list[str]:
    """A paragraph for each cause: the keys, what to use instead, and how to get them back."""
    limits = confirmed_limits()
    try:
        keymap = Keymap.of(config, limits)
    except ConfigError:  # which the finding on the settings shows
        keymap = Keymap(Keymap.default().keys, limits)
    paragraphs = [
        "\n".join([*(f"{key} does not arrive: use {other}" for key, other in keys), cause])
        for cause, keys in keymap.undelivered().items()
    ]
    if config.mouse and in_gnu_screen():
        paragraphs.append("The mouse is off in GNU screen, which would otherwise hold Esc back.")
    return paragraphs


def confirmed_limits() -> list[KeyLimit]:
    """What the environment tells, and what the terminal answers when asked."""
    limits = list(key_limits())
    # These two have another way to send it, and tmux has a finding of its own.
    has_other_way = "XTERM_VERSION" in os.environ or "TMUX" in os.environ
    if NO_SHIFT_ENTER not in limits and not has_other_way and _has_kitty_keys() is False:
        limits.append(NO_SHIFT_ENTER)
    return limits


def _has_kitty_keys() -> bool | None:
    """Ask the terminal whether it has kitty's protocol. None if it cannot be asked."""
    try:
        if not os.isatty(2) or os.tcgetpgrp(0) != os.getpgrp():
            return None
        before = termios.tcgetattr(0)
    except (OSError, termios.error):
        return None
    answer = b""
    try:
        tty.setcbreak(0, termios.TCSANOW)
        os.write(2, _KITTY_KEYS_THEN_IDENTITY)
        while not _IDENTITY.search(answer):
            if not (select.select([0], [], [], ANSWER_SECONDS)[0] and (more := os.read(0, 256))):
                return None
            answer += more
    finally:
        termios.tcsetattr(0, termios.TCSANOW, before)
    return _KITTY_KEYS.search(answer) is not None
