"""The sidebar with many threads."""

import random

from peon_tui.ui.sidebar.rows import SidebarRow, room_for_pinned, viewport
from peon_tui.ui.text.titles import told_apart


async def test_a_folded_project_keeps_its_place_and_what_needs_the_user(
    open_app, threads, project, core
):
    (last := project.with_name("zebra")).mkdir()
    await core.projects.trust(str(last))
    await threads.idle("Resting", project=last)
    await threads.asking("Asking", project=last)
    user = await open_app()
    await user.click("▾ zebra")
    await user.no_longer_sees("Resting")
    assert project.name in user.sidebar()[0] and "◆ Asking" in user.sidebar()
    assert await core.status.folded_projects() == [str(last)]

    user.press("tab", "down", "enter")
    await user.sees("Resting")
    user.press("left")
    await user.no_longer_sees("Resting")


async def test_it_widens_with_the_window(open_app):
    user = await open_app((120, 30))
    narrow = user.app.window.sidebar.size.width
    await user.pilot.resize_terminal(200, 30)
    await user.until(lambda: user.app.window.sidebar.size.width > narrow + 10)


def test_every_thread_is_in_view_or_counted_and_one_that_waits_is_in_view():
    chance = random.Random(1)
    for _ in range(300):
        height = chance.randint(12, 40)
        rows = [SidebarRow("line", "p", str(n)) for n in range(chance.randint(height + 1, 80))]
        waiting = [row.thread_id for row in chance.sample(rows, chance.randint(0, height // 3))]
        last_top = len(rows) - height + room_for_pinned(rows, len(waiting), height)
        view = viewport(rows, waiting, chance.randint(0, last_top), height)

        assert len(view.rows) == height
        assert set(waiting) <= {row.thread_id for row in view.rows}
        [counts] = [row.text for row in view.rows if row.kind == "hidden"]
        hidden = sum(int(word) for word in counts.split() if word.isdigit())
        assert view.listed + hidden == len(rows)
        assert rows[-1] in viewport(rows, waiting, last_top, height).rows


def test_titles_that_begin_alike_show_where_they_differ():
    start = "Please fix the failing test in "
    titles = {"a": f"{start}parser.py", "b": f"{start}lexer.py", "c": "Please stop"}
    shown = told_apart(titles, 24)
    assert shown == {"a": "Please…parser.py", "b": "Please…lexer.py", "c": "Please stop"}
    assert told_apart(titles, 60) == titles
