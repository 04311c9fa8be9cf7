"""A markdown-it plugin that decides which runs of `*`, `_` and `~` may begin or end emphasis.

CommonMark finds emphasis in products and globs, and misses it in Chinese, Japanese and Korean,
where no space stands between punctuation and the next word.
"""

import re
from functools import partial
from unicodedata import east_asian_width

from markdown_it import MarkdownIt
from markdown_it.parser_inline import RuleFuncInlineType
from markdown_it.rules_inline import StateInline, emphasis, strikethrough

# Each pattern is tried at the start of a run.
_NEITHER = r"""
    __                                          # __init__, far more often than it is bold
  | (?<=[A-Za-z0-9])\*\*\d                      # x**2
  | (?<=[/\\])\*+[/\\]                          # src/**/a
  | (?<=")\*+" | (?<=')\*+' | (?<=\()\*+\) | (?<=\[)\*+\]
"""
_NEVER_OPENS = re.compile(
    rf"""{_NEITHER}
  | (?<=[A-Za-z0-9)\]}}/\\.=^-]) (?<!\*/) \* (?!\*)[!-~]        # a*b, src/*, .*
  | \* (?:[./,;)]|_(?!\w*_\*))                                  # *.py, *_test.go
  | (?<=[A-Za-z0-9)\]]) \*\* (?![A-Za-z]+\*\*)[!-~]             # a**b
  | \*\*/ (?![^*]*[^*/]\*\*)                                    # **/build/**, but not a bold path
  | (?<=[./\\$]) _ | (?<=\*)(?<!\*\*) _ (?!\w*_\*)              # self._a, *_test.go
    """,
    re.VERBOSE | re.ASCII,
)
_NEVER_CLOSES = re.compile(
    rf"""{_NEITHER}
  | (?<=[!-~]) \* \.?[A-Za-z0-9]                # a*b, test*.py
  | (?<=[/\\(=^-]) \* (?!\*)                    # src/*
  | _ (?:\.\w|[/\\]|\*\.\w)                     # a_.py, test_*.py
    """,
    re.VERBOSE | re.ASCII,
)
# A stressed part of a word, as in *word*s and re-*run*, which no more of a glob follows.
_STRESSED_PART = re.compile(
    r"""
    (?: (?<![^\s("“]) | (?<=[A-Za-z]-) )
    \* [A-Za-z]{2,}+ \* [A-Za-z]*+ (?![\w*/\\]|\.[\w*])
    """,
    re.VERBOSE | re.ASCII,
)


def plain_emphasis(parser: MarkdownIt) -> None:
    parser.inline.ruler.at("emphasis", partial(_read_run, emphasis.tokenize))
    parser.inline.ruler.at("strikethrough", partial(_read_run, strikethrough.tokenize))


def _read_run(tokenize: RuleFuncInlineType, state: StateInline, silent: bool) -> bool:
    text, start = state.src, state.pos
    known = len(state.delimiters)
    if not tokenize(state, silent):
        return False
    before, after = text[start - 1 : start] or " ", text[state.pos : state.pos + 1] or " "
    unspaced = text[start] != "_" and any(east_asian_width(c) in "WFH" for c in (before, after))
    may_open = not (after.isspace() or _NEVER_OPENS.match(text, start))
    may_close = not (before.isspace() or _NEVER_CLOSES.match(text, start))
    if text[start] == "*":
        may_open = may_open or bool(_STRESSED_PART.match(text, start))
        if (opening := text.rfind("*", 0, start)) >= 0:
            may_close = may_close or bool(_STRESSED_PART.match(text, opening))
    for mark in state.delimiters[known:]:
        mark.open = may_open and (mark.open or unspaced)
        mark.close = may_close and (mark.close or unspaced)
    return True
