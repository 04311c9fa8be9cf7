"""peon's own themes, and the user's choice.

The choice has a file of its own: the first frame is drawn before the store opens.
"""

from dataclasses import replace

from textual.theme import BUILTIN_THEMES, Theme

from peon_tui.config import Paths


def _designed(name: str, *, dark: bool, muted: str, selection: str, **colours: str) -> Theme:
    text = {f"text-{role}": colours[role] for role in ("primary", "success", "warning", "error")}
    variables = {
        **text,
        "text": colours["foreground"],
        "text-muted": muted,
        "foreground-muted": muted,
        "border": colours["primary"],
        "border-blurred": colours["panel"],
        "scrollbar": colours["panel"],
        "scrollbar-background": colours["background"],
        "scrollbar-hover": muted,
        "scrollbar-active": colours["primary"],
        "input-selection-background": selection,
        "screen-selection-background": selection,
        "screen-selection-foreground": colours["foreground"],
    }
    base = Theme(name, colours["primary"], accent=colours["primary"], dark=dark)
    return replace(base, variables=variables, **colours)  # type: ignore[arg-type]


_ANSI, _GREY = BUILTIN_THEMES["ansi-dark"], "ansi_bright_black"

THEMES = (
    _designed(
        "peon-dark",
        dark=True,
        background="#15171c",
        surface="#1c1f26",
        panel="#2d323e",
        foreground="#d9dce4",
        muted="#868da0",
        selection="#34436e",
        primary="#8aa9ff",
        secondary="#b9a0f0",
        success="#7fcb9b",
        warning="#ebba6a",
        error="#f0838b",
    ),
    _designed(
        "peon-light",
        dark=False,
        background="#fcfbf8",
        surface="#f2f0ea",
        panel="#dedbd2",
        foreground="#262932",
        muted="#676b77",
        selection="#c9d5f7",
        primary="#3556c7",
        secondary="#7a45b8",
        success="#1d7544",
        warning="#955b00",
        error="#bb2f3d",
    ),
    replace(
        _ANSI,
        name="terminal",
        accent=_ANSI.primary,
        variables=_ANSI.variables
        | {"border": _ANSI.primary, "border-blurred": _GREY, "text-muted": _GREY},
    ),
)
DEFAULT_THEME = THEMES[0].name


def remembered_theme(paths: Paths) -> str:
    try:
        return (paths.data / "theme").read_text(errors="replace").strip()
    except OSError:
        return DEFAULT_THEME


def remember_theme(paths: Paths, name: str) -> None:
    (paths.data / "theme").write_text(f"{name}\n")
