"""Splits a shell script into its simple commands, if that is all there is to it.

tree-sitter finds the structure. It is a parser for editors, and passes over some text that a
shell would act on. So every token must also be of a plain form that sh, bash and zsh read alike,
and only blanks may lie between tokens.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from peon_tui.domain.patterns import Part

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

LONGEST_SCRIPT = 10_000

_GROUPS = ("program", "list", "pipeline", "redirected_statement")
_OPERATORS = ("&&", "||", "|", ";")
_WORDS = ("command_name", "word", "number", "string", "raw_string", "concatenation")
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"$`\\]|\\[^"$`\\\n])*+)\"""")
_WORD = re.compile(rf"(?!=)(?:[\w@%+=:,./*?~^\[\]-]|{_QUOTED.pattern})++")
_HARMLESS_REDIRECTION = re.compile(r"[12]?>&[12]|[12]?>>? ?/dev/null|< ?/dev/null")
# These builtins assign to their arguments, run them, or read them as arithmetic. There `a[$(b)]`
# runs `b`, even from inside single quotes.
_EVALUATING = re.compile(
    "break|bye|compgen|continue|declare|exit|export|float|getopts|integer|jobs|let|local|logout"
    "|mapfile|print|read|readarray|readonly|repeat|return|shift|typeset|unset|wait"
)
_FORMAT_OF_STRINGS = re.compile(r"(?!-)(?:[^%*?\[^\\]|\\[nt]|%%|%-?\d*s)*+")
_EVALUATING_TEST = re.compile(r"^-[Rtv]|[*?\[^]")


class _NotPlain(Exception):
    """The script holds something other than simple commands."""


def simple_commands(script: str) -> tuple[Part, ...]:
    """Return the words of each command in the script's pipelines and lists.

    Returns nothing if it has a substitution, an assignment, a redirection to a file, or anything
    else. A word may still hold a glob or a `~`, which no pattern's fixed words can.
    """
    if len(script) > LONGEST_SCRIPT or not re.sub("[\n\t]", "", script).isprintable():
        return ()
    source = script.encode()
    root = _parser().parse(source).root_node
    try:
        return () if root.has_error else tuple(_commands(source, root))
    except _NotPlain:
        return ()


@cache
def _parser() -> Parser:
    import tree_sitter_bash
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_bash.language()))


def _tokens(root: Node) -> Iterator[Node]:
    """Yield the words, redirections and operators, in order."""
    waiting = [root]
    while waiting:
        node = waiting.pop()
        if node.type in (*_GROUPS, "command"):
            waiting += reversed(node.children)
        else:
            yield node


def _commands(source: bytes, root: Node) -> Iterator[Part]:
    words: list[str] = []
    end = 0
    for token in _tokens(root):
        gap, text = source[end : token.start_byte], source[token.start_byte : token.end_byte]
        is_operator, end = token.type in _OPERATORS, token.end_byte
        if gap.strip(b" \t\n") or (words and not gap and not is_operator):
            raise _NotPlain
        if words and (is_operator or b"\n" in gap):
            yield _command(words)
            words = []
        if token.type in _WORDS and _WORD.fullmatch(text.decode()):
            # The parser and the shell must agree on where a command begins.
            if (token.type == "command_name") == bool(words):
                raise _NotPlain
            words.append(_QUOTED.sub(lambda quoted: quoted[1] or quoted[2] or "", text.decode()))
        elif not (is_operator or (words and _HARMLESS_REDIRECTION.fullmatch(text.decode()))):
            raise _NotPlain
    if source[end:].strip(b" \t\n"):
        raise _NotPlain
    if words:
        yield _command(words)


def _command(words: list[str]) -> Part:
    program, *arguments = words
    if "=" in program or _may_evaluate(program, arguments):
        raise _NotPlain
    return tuple(words)


def _may_evaluate(program: str, arguments: list[str]) -> bool:
    """Whether the shell itself may assign a variable, or run a command, from these arguments."""
    match program, arguments:
        case "printf", [template, *_]:
            # `%n` assigns, and zsh reads the argument of `%d` as arithmetic.
            return not _FORMAT_OF_STRINGS.fullmatch(template)
        case "test", _:
            return any(map(_EVALUATING_TEST.search, arguments))
    return bool(_EVALUATING.fullmatch(program)) and not all(map(str.isdecimal, arguments))
