import pytest

from peon_tui.domain.draft import Draft
from peon_tui.ui.editor.buffer import Buffer
from peon_tui.ui.editor.wrapping import wrap

GERMANY, FRANCE = "🇩🇪", "🇫🇷"
WHOLE = [FRANCE, "👍🏽", "👩‍👩‍👧", "1️⃣", "❤️", "e\u0301", "漢"]


def holding(text):
    (buffer := Buffer()).insert(Draft(text))
    return buffer


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("xที่", "xที"),
        ("कि", "क"),
        ("a\n", "a"),
        (GERMANY * 40 + FRANCE, GERMANY * 40),
        *((f"x{each}", "x") for each in WHOLE),
    ],
)
def test_backspace_takes_one_mark_or_a_whole_picture(text, left):
    buffer = holding(text)
    buffer.delete(buffer.backspace())
    assert buffer.draft.text == left


@pytest.mark.parametrize("grapheme", [*WHOLE, "ที่"])
def test_the_cursor_never_stands_inside_a_grapheme(grapheme):
    buffer = holding(grapheme * 2)
    assert buffer.left() == len(grapheme)
    buffer.move(0)
    assert buffer.right() == len(grapheme)


def test_a_row_never_ends_inside_a_flag():
    assert [len(row) for row in wrap(Draft(FRANCE * 5), 5)] == [4, 4, 2]


async def test_a_dialogs_field_takes_a_whole_flag_too(open_app):
    user = await open_app()
    user.press("ctrl+f", "x", *FRANCE, "backspace", "y")
    await user.sees("esc cancel")
    await user.until(lambda: "y" in user.app.screen.field.value)
    assert user.app.screen.field.value == "xy"
