from textwrap import dedent

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from peon_tui.ui.transcript.markdown.document import Document
from peon_tui.ui.transcript.patience import Budget, when_ready
from peon_tui.ui.transcript.rows import width_of
from tests.ui.transcript.fuzz import FRAGMENTS
from tests.ui.transcript.memory import drawn, rows_of, whole


def draw(text, width=40):
    return drawn(rows_of(whole(dedent(text)), width))


def inks(text):
    return {s.text: s.ink.split() for row in rows_of(whole(text), 80) for s in row.spans}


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
    assert inks(text)["let two"] == ["muted", "italic"]


def test_a_string_of_several_lines_is_coloured_as_a_string():
    found = inks('```python\nx = """\nif inside\n"""\nif outside: pass\n```')
    assert (found["if inside"], found["if"]) == (["string"], ["keyword"])


def test_code_is_drawn_plain_rather_than_late():
    document, budget = whole("```python\nif x: pass\n```"), Budget(0)
    assert drawn(document.rows(1, 40, budget)) == ["  if x: pass"]
    assert budget.fell_short


@pytest.mark.parametrize(
    "text",
    ["[/src/x]", "list[int]", "[b", "[bold]x[/bold]", "<div>x</div>", "<!-- x -->", "__init__.py"],
)
def test_what_looks_like_markup_is_shown_as_typed(text):
    assert draw(text) == [text]


def test_control_codes_are_dropped_even_when_spelt_as_entities():
    assert draw("a&#13;b\x1b[2Jc `d\x1b]52;c;eA==\ae`") == ["abc de"]


def test_emphasis():
    found = inks("**a** *b* ~~c~~ `d`\n# e")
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
