"""The keys that a terminal, as it is set up out of the box, does not pass on to peon.

They stay bound, since the user may have freed them. Hints and the help just do not count on them.
"""

import os
import string
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class KeyLimit:
    """Keys that do not reach peon, and why."""

    keys: frozenset[str]
    cause: str
    """A sentence that says who takes the keys, and how to get them back."""


def _limit(keys: str, cause: str) -> KeyLimit:
    return KeyLimit(frozenset(keys.split()), cause)


def _each(modifier: str, keys: str) -> str:
    return " ".join(f"{modifier}+{key}" for key in keys.split())


_ALT_LETTERS = _each("alt", " ".join(string.ascii_lowercase + string.digits))
_VS_CODE = "VS Code keeps them. Set terminal.integrated.sendKeybindingsToShell to free them."

NO_SHIFT_ENTER = _limit("shift+enter", "This terminal sends Shift+Enter as Enter.")
_ZELLIJ = _limit(
    f"{_each('ctrl', 'b g h n o p q s t')} {_each('alt', 'f h i j k l n o p up down left right')}",
    "zellij keeps them, and Ctrl+Q ends all of zellij. Ctrl+G locks it, which frees the rest.",
)
_TMUX = _limit("ctrl+b", "It is tmux's prefix. Press it twice.")
_SCREEN = _limit("ctrl+a", "It is GNU screen's prefix.")
_VS_CODE_ANYWHERE = _limit("f1 f3 shift+f3 f5 ctrl+q", _VS_CODE)
_VS_CODE_OFF_MAC = _limit(_each("ctrl", "e f g j k p up down home end"), _VS_CODE)
_OPTION = _limit(_ALT_LETTERS, "Option types letters. Set the terminal to use it as Meta or Alt.")
_XTERM_FULL_SCREEN = _limit("alt+enter", "xterm keeps it, for its full screen.")
_VTE_HELP = _limit("f1", "Xfce Terminal and some of its kin open their own help.")
_RXVT_SEARCH = _limit("alt+s", "urxvt keeps it, to search its scrollback.")
_XTERM = _limit(_ALT_LETTERS, "Alt types letters. Set XTerm*metaSendsEscape to true.")


def in_gnu_screen(environ: Mapping[str, str] = os.environ) -> bool:
    """Detect GNU screen. Over SSH only TERM tells, and tmux never uses the names with a dot."""
    return "STY" in environ or environ.get("TERM", "").startswith("screen.")


def erases_in_colour() -> bool:
    """Whether erased cells take the current background. In GNU screen they do not by default."""
    return not (in_gnu_screen() or os.environ.get("TERM", "").startswith("screen"))


def is_rxvt(environ: Mapping[str, str] = os.environ) -> bool:
    return environ.get("TERM", "").startswith("rxvt")


def key_limits(
    environ: Mapping[str, str] = os.environ, platform: str = sys.platform
) -> Iterator[KeyLimit]:
    """List the limits of the terminal and the multiplexers that the environment names."""
    program = environ.get("TERM_PROGRAM", "")
    on_mac = (
        (platform == "darwin" and "SSH_CONNECTION" not in environ)
        or program in ("Apple_Terminal", "iTerm.app")
        or environ.get("LC_TERMINAL") == "iTerm2"
    )
    multiplexers = {
        _ZELLIJ: "ZELLIJ" in environ,
        _TMUX: "TMUX" in environ,
        _SCREEN: in_gnu_screen(environ),
    }
    yield from (limit for limit, inside in multiplexers.items() if inside)
    if program == "vscode":
        yield _VS_CODE_ANYWHERE
        if not on_mac:
            yield _VS_CODE_OFF_MAC
    if "VTE_VERSION" in environ:
        yield _VTE_HELP
    if is_rxvt(environ):
        yield _RXVT_SEARCH
    if "XTERM_VERSION" in environ:
        yield _XTERM_FULL_SCREEN
    if on_mac:
        yield _OPTION
    elif "XTERM_VERSION" in environ and any(multiplexers.values()):
        # Otherwise peon can ask xterm itself to send Alt.
        yield _XTERM
    if (
        "VTE_VERSION" in environ
        or program in ("Apple_Terminal", "vscode")
        or environ.get("TERM") == "linux"
        or is_rxvt(environ)
        or in_gnu_screen(environ)
        or ("ZELLIJ" in environ and "XTERM_VERSION" in environ)
    ):
        yield NO_SHIFT_ENTER
