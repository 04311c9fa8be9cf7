from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peon_tui.ui.text.frame_budget import FrameBudget, when_ready
from peon_tui.ui.text.markdown.document import Document
from peon_tui.ui.text.rows import width_of
from tests.ui.transcript.fuzz import FRAGMENTS
from tests.ui.transcript.memory import drawn, rows_of, whole


def draw(text, width=40):
    return drawn(rows_of(whole(dedent(text)), width))


def styles(text):
    return {s.text: s.style.split() for row in rows_of(whole(text), 80) for s in row.spans}


@settings(max_examples=200)
@given(st.lists(st.sampled_from(FRAGMENTS), max_size=60).map("".join), st.data())
def test_a_reply_streamed_in_any_pieces_is_drawn_exactly_as_it_is_drawn_whole(text, data):
    width = data.draw(st.integers(10, 80))
    streamed = Document()
    for stop in sorted(data.draw(st.sets(st.integers(0, len(text))))):
        streamed.read(text[:stop], growing=True)
        assert drawn(rows_of(streamed, width)) == drawn(rows_of(whole(text[:stop]), width))
    streamed.read(text, growing=False)
    assert rows_of(streamed, width) == rows_of(whole(text), width)


def test_code_streamed_a_character_at_a_time_ends_with_the_colours_of_the_whole():
    text = "```js\nlet a = 1\n/* one\nlet two\nthree\n*/\nlet b = `x\nlet`\n```\n"
    streamed = Document()
    for stop in range(len(text) + 1):
        streamed.read(text[:stop], growing=stop < len(text))
        rows = rows_of(streamed, 40)
    assert rows == rows_of(whole(text), 40)
    assert styles(text)["let two"] == ["muted", "italic"]


def test_a_string_of_several_lines_is_coloured_as_a_string():
    found = styles('```python\nx = """\nif inside\n"""\nif outside: pass\n```')
    assert (found["if inside"], found["if"]) == (["string"], ["keyword"])


def test_code_is_drawn_plain_rather_than_late():
    document, budget = whole("```python\nif x: pass\n```"), FrameBudget(0)
    assert drawn(document.rows(1, 40, budget)) == ["  if x: pass"]
    assert budget.fell_short


@pytest.mark.parametrize(
    "text",
    ["[/src/x]", "list[int]", "[b", "[bold]x[/bold]", "<div>x</div>", "<!-- x -->", "__init__.py"],
)
def test_what_looks_like_markup_is_shown_as_typed(text):
    assert draw(text) == [text]


LITERAL = r"""
$x*y*z$
$\{a\}$ and $a_{i} + b_{j}$, $a^* b^*$, $ \alpha \_ *b* $
$5*a *b* c$
$$a \\ *b* &amp; c$$
\(a *b* \, c\) and \[ a *b* \] and \[x^2 \_ y\]
$5 and $10, or $HOME/* and $PWD/*
2*3*4 and a[i]*b[j]*c and (a)*(b)*(c)
x**2 + y**2 and a**b + c**d
f(*args, **kwargs) and COUNT(*), COUNT(*) and "*" or "*"
*.py,*.js and src/*.py or tests/*.py
**/*.py and src/**/test_*.py and **/build/**
*.py and *.md, *test*.py and lib-*dev*.so or *foo*bar*.c
*_test.go and test_*.go and .*foo.*
pkg/__init__.py, pkg/_a_/b and self._x or y_
C:\Users\me\.config\_a_\*.txt and C:\Program Files\.x
\\server\share\_x and .\.venv\Scripts and %APPDATA%\_a and src\__init__.py
^\d+\.\d+\{2\}$
handlers[name](event)
""".strip().splitlines()


@pytest.mark.parametrize("text", LITERAL)
def test_maths_globs_and_paths_are_drawn_as_typed_even_among_emphasis(text):
    assert draw(text, 200) == [text]
    assert draw(f"**a** {text} *b* `c`", 200) == [f"a {text} b c"]


@pytest.mark.parametrize(
    ("text", "shown", "marked"),
    [
        ("**注意：**正文", "注意：正文", "注意："),
        ("这是**“重点”**内容", "这是“重点”内容", "“重点”"),
        ("これは**「大事」**です", "これは「大事」です", "「大事」"),
        ("**스크립트(script)**는", "스크립트(script)는", "스크립트(script)"),
        ("用**`a`**和**b。**c", "用a和b。c", "ab。"),
        ("*注意：*正文~~（旧）~~新", "注意：正文（旧）新", "注意：（旧）"),
        ("$5 or *more*, up to $10", "$5 or more, up to $10", "more"),
        ("**$5**-**$10**", "$5-$10", "$5$10"),
        ("**$HOME** and **$?** or **$@**", "$HOME and $? or $@", "$HOME$?$@"),
        ("**$a*b$** and `$x` *y* `z$`", "$a*b$ and $x y z$", "$a*b$y"),
        ("**src/** and **/api/users**", "src/ and /api/users", "src//api/users"),
        ("**a**/**b** **all *.py, a*b**", "a/b all *.py, a*b", "aball *.py, a*b"),
        (r"**C:\a\.b** `C:\a\.b`", r"C:\a\.b C:\a\.b", r"C:\a\.b"),
        ("*word*s, re-*run* and (*un*done).", "words, re-run and (undone).", "wordrunun"),
        ("un**believ**able **H**i", "unbelievable Hi", "believH"),
        ("***a*** **_b_** _c_. (*d*) *e.*", "a b c. (d) e.", "abcde."),
        (r"1\. \*a\* b\_c \[1\] \$5 \\", "1. *a* b_c [1] $5 \\", ""),
    ],
)
def test_emphasis_and_escapes_that_are_meant_still_work(text, shown, marked):
    [row] = rows_of(whole(text), 80)
    emphasised = [s.text for s in row.spans if {"bold", "italic", "strike"} & set(s.style.split())]
    assert (row.text, "".join(emphasised)) == (shown, marked)


@pytest.mark.parametrize(
    ("start", "end"),
    [
        ("$$", "$$"),
        ("$$x = y", "z$$"),
        ("So: $$", "$$ and so on"),
        (r"\[", r"\]"),
        (r"\begin{align*}", r"\end{align*}"),
    ],
)
def test_the_lines_of_displayed_maths_are_not_markdown(start, end):
    lines = [start, r"a *b* \\", "- c", "===", "> d", "# e", end]
    assert draw("\n".join([*lines, "- item"])) == [*lines, "• item"]
    assert draw("\n> ".join(["> x", *lines]))[1:] == [f"▎ {line}" for line in lines]


@pytest.mark.parametrize("start", ["$$\n", "$$ is the shell's id", "echo $$", "$$a = b$$"])
def test_dollars_that_open_no_maths_leave_what_follows_alone(start):
    assert draw(f"{start}\n- item")[-1] == "• item"


def test_control_codes_are_dropped_even_when_spelt_as_entities():
    assert draw("a&#13;b\x1b[2Jc `d\x1b]52;c;eA==\ae`") == ["abc de"]


def test_emphasis():
    found = styles("**a** *b* ~~c~~ `d`\n# e")
    assert [found[text] for text in "abcd"] == [["bold"], ["italic"], ["strike"], ["code"]]
    assert "bold" in found["e"]


def test_lists_and_quotes_nest_and_hang():
    text = """\
        1. one two three four
           - [x] done
           - inner
        lazy

           more
        2. > quoted
           > on

        after"""
    assert draw(text, 16) == [
        "1. one two three",
        "   four",
        "   ☑ done",
        "   ◦ inner",
        "     lazy",
        "",
        "   more",
        "2. ▎ quoted",
        "   ▎ on",
        "",
        "after",
    ]


def test_a_fence_ends_only_at_one_as_long_and_is_copied_as_its_source():
    document = whole("- item\n  ````md\n  ```\n  \t# x\n  ```\n  ````\nafter")
    assert document.last_code() == "```\n\t# x\n```"
    assert drawn(rows_of(document, 40))[-1] == "after"


def test_an_empty_fence_is_still_a_row():
    assert [row.fill for row in rows_of(whole("```\n```"), 40)] == ["panel"]


def test_indented_code_keeps_its_blank_lines():
    assert whole("text\n\n    a\n\n    b\n").last_code() == "a\n\nb"


def test_a_table_is_aligned():
    assert draw("Sizes:\n| a | size |\n|---|--:|\n| `日本` | 1 |\n| b \\| c | 20 |") == [
        "Sizes:",
        "",
        "a      size",
        "─────  ────",
        "日本      1",
        "b | c    20",
    ]


@pytest.mark.parametrize("width", [12, 20, 30, 45, 100])
def test_a_table_fits_any_width_with_nothing_cropped(width):
    words = [f"w{number}x" for number in range(24)]
    cells = [" ".join(words[start : start + 6]) for start in range(0, 24, 6)]
    rows = rows_of(whole(f"a|b|c\n-|-|-\n{'|'.join(cells)}"), width)
    assert max(width_of(row.lead + row.spans) for row in rows) <= width
    assert set(words) <= set(" ".join(drawn(rows)).split())


def test_a_link_shows_the_site_that_it_opens():
    assert draw("[docs](https://example.com) [a.py](src/a.py)") == [
        "docs (https://example.com) a.py"
    ]


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("[docs][the  REF]", "docs (https://example.com)"),
        ("[The ref][]", "The ref (https://example.com)"),
        ("a|b\n-|-\n[docs][the ref]|c", "docs (https:"),
        ("[docs][other] [the ref]", "[docs][other] [the ref]"),
        ("`a[0][the ref]`", "a[0][the ref]"),
    ],
)
def test_a_reference_link_finds_its_definition_further_down(text, shown):
    definition = "[The Ref]: https://example.com"
    lines = draw(f"{text}\n\n{definition}", 80)
    assert any(line.startswith(shown) for line in lines)
    assert lines[-1] == definition


def test_a_reference_link_follows_its_definition_as_that_arrives():
    text, document = "See [it][1].\n\n[1]: src/a.py", Document()
    for stop in range(1, len(text) + 1):
        document.read(text[:stop], growing=True)
        first = rows_of(document, 40)[0]
    assert (first.text, first.spans[1].link) == ("See it.", "src/a.py")


@pytest.mark.parametrize("rest", ["```\n[1]: a.py\n```", "[1]: javascript:alert(1)"])
def test_code_and_scripts_define_no_link(rest):
    assert draw(f"[it][1]\n\n{rest}")[0] == "[it][1]"


def test_wrapped_code_hangs_under_its_indentation():
    assert draw("```\nif x:\n    one two three\n```", 14)[1:] == ["      one two", "      three"]


def test_a_long_paragraph_is_cut_between_sentences():
    (document := Document()).read(text := "This is **one whole** sentence. " * 200, growing=False)
    pieces = [document.text(block) for block in range(len(document))]
    assert (len(pieces), "".join(pieces)) == (4, text)
    assert all(piece.endswith("sentence. ") for piece in pieces)


async def test_a_huge_reply_is_read_in_slices_and_cut_into_small_blocks():
    document, text = Document(), "- item\n" * 4000 + "\n" + "word " * 20_000
    await when_ready(lambda: document.read(text, growing=False))
    texts = [document.text(block) for block in range(len(document))]
    assert texts[:4000] == ["item"] * 4000
    assert "".join(texts[4000:]).split() == ["word"] * 20_000
    assert max(map(len, texts)) <= 2000
