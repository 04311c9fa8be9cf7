"""Escapes the characters that a writer plainly meant literally, before Markdown is parsed.

Models write maths, Windows paths and code outside backticks, where CommonMark would take their
backslashes and asterisks for its own.
"""

import re

# Maths does not reach across code, a link or the start of something bold.
_TERM = r"(?:\\[^`]|(?!\s\*\*\S|\]\()[^$`\\])"
_PIECES = re.compile(
    rf"""
    (?P<markdown>
        (?<!`)(?P<ticks>`++) .+? (?<!`)(?P=ticks)(?!`)
      | <[a-z]+://[^\s<>]*+>
      | \]\( (?:\\.|[^\s()\\])*+ \)
    )
  | (?P<verbatim>
        \$\$ {_TERM}++ \$\$
        # A price or a variable is no maths: the next dollar follows a space, or leads a name.
      | (?<![A-Za-z0-9]) \$ (?: (?!\s) | (?P<padded>\ )(?=[^$]*[\\^=]) )
        (?:(?!\n){_TERM})++ (?(padded)|(?<!\s)) \$ (?![A-Za-z0-9_{{(])
      | \\\( (?:[^`\\]|\\[^`()])*+ \\\)
        # With no sign of maths, as around a number, the brackets are only escaped.
      | \\\[ (?=\s|[^\\^=+*]*+(?!\\[]_*]|\*\*).) (?:[^`\\]|\\[^][`])*+ \\\]
        # An index and a call, whose argument could not be a link's target.
      | (?<=[A-Za-z0-9\]]) \[ [^][`]*+ \] \( [^()`/.:\#]*+ \)
    )
  | (?P<path>
        (?: (?<![A-Za-z0-9])[A-Za-z]: | %\w++% | (?<![\w.\\])(?:\.\.?|~)
          | (?<![\w\\])\\\\[\w.$-]++ | (?<![\w\\])\w++(?=\\(?:[^\W_]|__\w+__\.)) )
        (?: \\(?![\\`]) [^\s\\`]*+ )++
    )
    # Markdown never needs these escaped, so the backslash is the writer's.
  | (?P<backslash> \\(?=[{{}}(,;:%"'/=?@^]) | (?<!\d)\\(?=[.)]) | (?<=\ )\\(?=\n) )
  | \\.
    """,
    re.VERBOSE | re.DOTALL,
)
_SIGNS = re.compile(r"[\\$]|\]\(")
_MARKS = re.compile(r"[*_~\[\]<&\\]")


def escape_literals(text: str) -> str:
    return _PIECES.sub(_escaped, text) if _SIGNS.search(text) else text


def _escaped(piece: re.Match[str]) -> str:
    if piece["verbatim"]:
        return _MARKS.sub(r"\\\g<0>", piece[0])
    return piece[0].replace("\\", "\\\\") if piece["path"] or piece["backslash"] else piece[0]
