import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from peon_tui.domain.draft import CHIP, Chip, Draft
from peon_tui.ui.editor.wrapping import drawn, wrap
from tests.driving import said

FAMILY = "👩\u200d👩\u200d👧"
EDITS = [
    ("one two", "ctrl+a X ctrl+e Y", "Xone twoY"),
    ("cat src/a.py", "ctrl+w", "cat "),
    ("one two three", "ctrl+w ctrl+w ctrl+a ctrl+y", "two threeone "),
    ("one two", "alt+b ctrl+u ctrl+e ctrl+y", "twoone "),
    ("one\ntwo", "up ctrl+a ctrl+k ctrl+k", "two"),
    ("src/a.py", "ctrl+a alt+f alt+d", "src.py"),
    ("one two", "ctrl+underscore", "one "),
    ("one two", "ctrl+u ctrl+underscore", "one two"),
    ("one two", "shift+left shift+left X", "one tX"),
    ("ab", "ctrl+a ctrl+d", "b"),
    (f"a{FAMILY}e\u0301", "backspace backspace", "a"),
    ("漢字\nabcd", "left left up X", "漢X字\nabcd"),
    ("ab", "ctrl+t", "ba"),
    ("ab\ncd", "ctrl+b ctrl+p X ctrl+n ctrl+f Y", "aXb\ncdY"),
]

pieces = st.sampled_from(["word ", " ", "\t", "\n", "漢", "e\u0301", FAMILY, "x" * 30, CHIP])
drafts = st.lists(pieces).map("".join)


async def test_a_shells_editing_keys(launch):
    async with launch(readline=True) as user:
        for text, keys, result in EDITS:
            user.composer.take()
            await user.press(*("ctrl+j" if key == "\n" else key for key in text), *keys.split())
            assert user.draft == result, keys


async def test_readline_keys_are_left_to_the_app_by_default(launch):
    async with launch() as user:
        await user.press("a", "b", "ctrl+t", "ctrl+b", "c")
        assert user.draft == "abc"


@given(drafts, st.integers(22, 60))
def test_wrapping_drops_nothing_and_overflows_nowhere(text, width):
    draft = Draft(text, (Chip.paste("a\nb"),) * text.count(CHIP))
    rows = [draft[row.start : row.stop] for row in wrap(draft, width)]
    assert "".join(row.text for row in rows) == text.replace("\n", "")
    assert all(cell_len(drawn(row)) <= width for row in rows)
    assert not any(row.text.startswith(("\u0301", "\u200d")) for row in rows)


async def test_wide_text_wraps_whole_on_screen(launch):
    text = f"{'漢字' * 30}{FAMILY}e\u0301{'x' * 100}"
    async with launch() as user:
        await user.paste(text)
        assert "".join(row[2:] for row in user.rows()) == text


async def test_it_grows_to_a_limit_and_keeps_the_cursor_in_view(launch):
    async with launch() as user:
        await user.paste("\n".join(f"line {n}" for n in range(12)))
        await user.sees("↑ line 4")
        assert user.rows()[-1] == "  line 11"
        await user.press(*["up"] * 11)
        await user.sees("❯ line 0")
        assert user.rows()[-1] == "↓ line 7"


async def test_a_key_causes_no_layout_and_no_write(launch, core, monkeypatch):
    monkeypatch.setattr("peon_tui.ui.composer.draft_sender.SAVE_SECONDS", 1000)
    async with launch() as user:
        await user.open()
        await user.type("a")
        await user.pilot.pause()
        layouts = []
        user.app.screen.screen_layout_refresh_signal.subscribe(user.area, layouts.append)
        user.post(*"bcd")
        await user.sees("abcd")
        await user.pilot.pause()
        assert layouts == []
        assert (await core.store.recall(user.project, "draft"))["text"] == "a"


async def test_the_mouse_places_the_cursor_and_selects(launch):
    async with launch() as user:
        await user.type("one two three")
        await user.click("two")
        await user.type("X")
        assert user.draft == "one Xtwo three"
        await user.pilot.mouse_down(user.composer, (2, 0))
        await user.pilot.hover(user.composer, (5, 0))
        await user.pilot.mouse_up(user.composer, (5, 0))
        assert user.area.selected_text == "one"


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
async def test_a_paste_of_several_lines_is_not_sent(launch, ending):
    async with launch() as user:
        await user.open()
        await user.paste(f"one{ending}two{ending}")
        assert (user.draft, await user.thread()) == ("one\ntwo\n", None)


async def test_control_codes_in_a_paste_never_reach_the_screen(launch):
    async with launch() as user:
        await user.paste(f"a\x1b[2Jb\x1b]52;c;eA==\x07c\x85d{CHIP}\te")
        assert user.rows()[-1] == "❯ abcd    e"


async def test_a_megabyte_folds_into_a_chip_and_is_sent_whole(launch, core):
    log = "\x1b[31m0123456789 漢字\n" * 50_000
    async with launch() as user:
        await user.open()
        await user.type("See ")
        await user.paste(log)
        assert user.rows()[-1] == "❯ See [Pasted 50,000 lines]"
        await user.press("backspace")
        assert user.draft == "See "
        await user.press("ctrl+underscore", *"!", "enter")
        assert await said(core, user.thread_id, "UserText") == [f"See {log}!"]


@pytest.fixture
def editor(tmp_path, monkeypatch):
    def install(script):
        (tmp_path / "my editor").write_text(script)
        monkeypatch.setenv("VISUAL", f"sh '{tmp_path}/my editor'")

    return install


async def test_the_draft_is_edited_outside_and_keeps_its_chips(launch, editor):
    editor('''text=$(sed 's/old/néw/' "$1"); printf '\\357\\273\\277%s\\r\\n' "$text" > "$1"''')
    async with launch() as user:
        await user.open()
        await user.paste("x" * 3000)
        await user.type(" old", "ctrl+g")
        assert user.draft == "[Pasted 3,000 characters] néw"


async def test_an_editor_that_fails_leaves_the_draft(launch, editor):
    editor('echo other > "$1"; exit 1')
    async with launch() as user:
        await user.open()
        await user.type("mine", "ctrl+g")
        assert user.draft == "mine"
        assert "exited with status 1" in user.app.toasts[0]
