"""Codex's command lines: the script inside one, and whether it can only read."""

import re
import shlex

_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]++|\\.)*+)"|\\(.)""", re.DOTALL)
_ESCAPE = re.compile(r'\\([$`"\\])')
_IN_A_SYSTEM_SHELL = re.compile(
    r"(?:/usr|/usr/local|/opt/homebrew)?/bin/(?:ba|z)?sh -l?c "
    rf"""(?P<script>(?:{_QUOTED.pattern}|[^\s'"\\]++)+)""",
    re.DOTALL,
)

# Nothing that a shell would expand or redirect. A glob could expand to an option.
_WORD = r"""(?:[\w@%+=:,./-]|'[^']*'|"[^"$`\\!]*")++"""
_COMMAND = re.compile(rf"{_WORD}(?: +{_WORD})*+")
_SCRIPT = re.compile(rf"{_COMMAND.pattern}(?: *(?:&&|\|\|?|;) *{_COMMAND.pattern})*+")
_RG_RUNS_A_PROGRAM = re.compile(r"--(pre|hostname-bin|search-zip)|-[^-]*z")
_FORCED_REMOVAL = re.compile(
    r"""(?<![\w-])(?<!git )(?<!docker )rm['"]?\s(?:[^;&|\n]*?\s)?['"]?(?:-[a-zA-Z]*f|--force)"""
)
_SED_PRINTS_LINES = re.compile(r"\d+(,(\d+|\$))?p")


def script_of(command: str | list[str]) -> str:
    """The command without the `/bin/bash -lc` around it. Any other wrapping stays in sight."""
    line = command if isinstance(command, str) else shlex.join(command)
    wrapped = _IN_A_SYSTEM_SHELL.fullmatch(line)
    return _unquoted(wrapped["script"]) if wrapped else line


def may_force_removal(script: str) -> bool:
    """Whether the script seems to hold an `rm -f`, which Codex refuses when it cannot ask."""
    return bool(_FORCED_REMOVAL.search(script.replace("\\\n", "")))


def only_reads(script: str) -> bool:
    """Whether the script is sure to change nothing.

    Codex's `commandActions` are a guess made for display, so they cannot decide this.
    """
    return bool(_SCRIPT.fullmatch(script)) and all(
        _reads([_unquoted(word) for word in re.findall(_WORD, command)])
        for command in _COMMAND.findall(script)
    )


def _reads(words: list[str]) -> bool:
    match words:
        case ["cat" | "grep" | "head" | "ls" | "nl" | "pwd" | "tail" | "wc", *_]:
            return True
        case ["rg", *arguments]:
            return not any(map(_RG_RUNS_A_PROGRAM.match, arguments))
        case ["sed", "-n", program, *files] if _SED_PRINTS_LINES.fullmatch(program):
            return not any(file.startswith("-") for file in files)
    return False


def _unquoted(word: str) -> str:
    # `shlex.split` takes quadratic time, and a command may hold a whole file.
    def content(quoted: re.Match[str]) -> str:
        single, double, escaped = quoted.groups("")
        return single + escaped + (_ESCAPE.sub(r"\1", double) if "\\" in double else double)

    return _QUOTED.sub(content, word)
