"""The patterns of the user's rules, such as `pytest *`: reading, matching and suggesting them.

A pattern is matched against a request's parts. A part is the words of one simple command, or
one word that names an MCP tool (`mcp:server.tool`) or a fetched host (`domain:example.com`).
"""

import re
import shlex
from collections.abc import Iterable, Sequence

from peon_tui.domain.basics import PeonError

Part = tuple[str, ...]

EXACTLY = "run exactly: "
"""Begins a rule that is no pattern: it allows one command line, character for character."""
MCP, DOMAIN = "mcp:", "domain:"

_MCP_PATTERN = re.compile(r"mcp:[^\s.*]+\.(\*|[^\s*]+)")
_DOMAIN_PATTERN = re.compile(r"domain:(\*\.)?[a-z0-9_-]+(\.[a-z0-9_-]+)*")
# A shell would expand or act on these, so a word with one is not the word that the program gets.
_SPECIAL = re.compile(r"[*?\[\]{}~$`;&|<>()]")


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_RUNS_ANYTHING = _names("""
    sh ash bash csh dash fish ksh mksh nu pwsh powershell rbash tcsh xonsh zsh busybox cmd
    . alias builtin command coproc enable eval exec fc hash let mapfile read set source time trap
    autoload bind complete emulate nocorrect noglob setopt shopt zmodload
    awk gawk mawk nawk sed gsed bun deno elixir erl expect ghci groovy guile ipython irb java jshell
    julia lua luajit node nodejs osascript perl php py pypy python pythonw r rscript ruby runghc
    scala swift tclsh ts-node tsx sqlite psql mysql ed emacs ex gdb lldb nvim vi vim
    doas pkexec run runuser su sudo sudoedit
    bwrap caffeinate chroot chrt direnv env fd find flock ionice ltrace nice nix-shell nohup nsenter
    parallel screen script setsid ssh stdbuf strace taskset timeout tmux unshare watch xargs
    bunx npx pipx pnpx uvx
""")
_REMOVES = _names("""
    rm rmdir rmi unlink shred srm trash trash-put rimraf del dd truncate mkfs wipefs rsync
    remove delete clean prune purge destroy drop clear uninstall kill killall pkill
    -D --delete --force --hard
""")
_WRITES_ANYWHERE = _names("chmod chown cp curl install ln mv patch scp tar tee unzip wget")
_NO_PREFIX = _RUNS_ANYTHING | _REMOVES | _WRITES_ANYWHERE
_HAS_SUBCOMMANDS = _names("""
    apt apt-get aws az brew bundle cargo composer conda docker dotnet gcloud gem gh git glab go
    gradle gradlew hatch helm hg jj just kubectl make mise mix mvn npm pdm peon pip pnpm podman
    poetry rails rake ruff systemctl terraform uv yarn
""")
_HAS_GROUPS = _names("aws az gcloud gh glab")
_GROUPS = _names("compose container image pip stash tool volume worktree")
_RUNS_A_SCRIPT = _names("npm pnpm yarn mise")
_RUNS_A_PROGRAM = _names("bundle hatch pdm poetry uv")
_TOO_WIDE = _names("""
    api bisect branch checkout config dlx exec push rebase remote reset restore run submodule tag x
""")


def checked_rule(text: str) -> str:
    """Return a rule in its one spelling, or refuse it and say how to write it."""
    if text.startswith(EXACTLY) and text.removeprefix(EXACTLY).strip():
        return text
    if not (text := text.strip()).isprintable():
        raise PeonError("A rule is one line, with no hidden characters.")
    if text.startswith(MCP):
        if not _MCP_PATTERN.fullmatch(text):
            raise PeonError("Write a rule for an MCP tool as mcp:SERVER.TOOL or mcp:SERVER.*")
        return text
    if text.startswith(DOMAIN):
        if not _DOMAIN_PATTERN.fullmatch(text.lower()):
            raise PeonError("Write a rule for a domain as domain:NAME or domain:*.NAME")
        return text.lower()
    try:
        words, is_prefix = _words(text)
    except ValueError:
        raise PeonError(f"A quote is not closed in the rule: {text}") from None
    if not (words and words[0]):
        raise PeonError("A rule begins with a program's name, as in: pytest *")
    if special := _SPECIAL.search("".join(words)):
        raise PeonError(
            f"A rule cannot hold {special[0]} there. It is the words of one command, "
            "and may end with a space and *, as in: pytest *"
        )
    if "=" in words[0] or words[0] == "cd":
        raise PeonError("A rule cannot allow an assignment or a change of folder.")
    return shlex.join(words) + " *" * is_prefix


def covering(rules: Sequence[str], parts: Sequence[Part]) -> tuple[str, ...]:
    """Return the rules that together match every part, or nothing if one part is left over.

    A `cd` among the parts leads to a subfolder, and needs no rule. There, only a prefix holds:
    `rm -r build` means something else in each folder.
    """
    commands = [part for part in parts if part[0] != "cd"]
    moved = len(commands) < len(parts)
    patterns = [r for r in rules if not r.startswith(EXACTLY) and (r.endswith(" *") or not moved)]
    found = [next((rule for rule in patterns if _matches(rule, part)), "") for part in commands]
    return tuple(dict.fromkeys(found)) if all(found) else ()


def rules_for(parts: Sequence[Part], written: Iterable[str]) -> tuple[str, ...]:
    """Check the rules that answer a request. Refuses them unless they allow that request."""
    rules = tuple(dict.fromkeys(map(checked_rule, written)))
    if not covering(rules, parts):
        raise PeonError("That would not allow this request. Each of its parts must match a rule.")
    return rules


def suggested(parts: Sequence[Part]) -> tuple[str, ...]:
    """Suggest patterns that cover the parts, or nothing if one should not have a pattern."""
    try:
        rules = [checked_rule(_suggestion(part)) for part in parts if part[0] != "cd"]
    except PeonError:
        return ()
    return covering(rules, parts)


def _words(pattern: str) -> tuple[Part, bool]:
    """Split a pattern into its fixed words, and whether more may follow them."""
    is_prefix = pattern == "*" or pattern.endswith(" *")
    return tuple(shlex.split(pattern[:-1] if is_prefix else pattern)), is_prefix


def _matches(pattern: str, part: Part) -> bool:
    if pattern.startswith(f"{DOMAIN}*."):
        return part[0].startswith(DOMAIN) and part[0].endswith(pattern.removeprefix(f"{DOMAIN}*"))
    if pattern.startswith(MCP) and pattern.endswith(".*"):
        return part[0].startswith(pattern[:-1])
    if pattern.startswith((MCP, DOMAIN)):
        return part == (pattern,)
    words, is_prefix = _words(pattern)
    return words == (part[: len(words)] if is_prefix else part)


def _suggestion(part: Part) -> str:
    if part[0].startswith((MCP, DOMAIN)):
        return part[0]
    prefix = () if _REMOVES.intersection(part) else _prefix(part)
    return f"{shlex.join(prefix)} *" if prefix else ""


def _prefix(words: Part) -> Part:
    """Return the words that name what a command does, or nothing if they would allow too much."""
    # `/usr/bin/python3.12` is `python`.
    program = re.sub(r"(?<=[a-z])[-.]?(\d.*|\.exe)$", "", words[0].rpartition("/")[2].lower())
    if program.startswith((".", "-")) or program.partition(".")[0] in _NO_PREFIX:
        return ()
    if program not in _HAS_SUBCOMMANDS:
        return words[:1]
    if words[1:2] in (("run",), ("exec",)) and program in _RUNS_A_PROGRAM and words[2:]:
        inner = _prefix(words[2:])
        return inner and words[:2] + inner
    is_script = words[1:2] == ("run",) and program in _RUNS_A_SCRIPT
    is_grouped = program in _HAS_GROUPS or not _GROUPS.isdisjoint(words[1:2])
    length = 3 if is_script or is_grouped else 2
    names = words[1 + is_script : length]
    is_plain = all(re.fullmatch(r"\w[\w:.-]*", name) for name in names)
    is_narrow = not (_TOO_WIDE | _RUNS_ANYTHING).intersection(names)
    return words[:length] if len(words) >= length and is_plain and is_narrow else ()
