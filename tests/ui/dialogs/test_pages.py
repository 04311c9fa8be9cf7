"""The dialogs that are only to be read."""


async def test_dragging_over_the_help_marks_and_copies_its_text(open_app):
    user = await open_app()
    user.press("f1")
    x, y = await user.place_of("Ctrl+N")
    await user.drag((x, y), (x + 3, y + 1))
    await user.until(lambda: user.app.clipboard)
    lines = [line[x:].rpartition("│")[0].strip(" ▁▂▃▄▅▆▇") for line in user.lines()]
    assert user.app.clipboard == f"{lines[y]}\n{lines[y + 1][:4]}"
    papers = [user.app.screen.get_style_at(x + each, y + 1).bgcolor for each in (0, 3, 4)]
    assert papers[0] == papers[1] != papers[2]


async def test_a_drag_over_blank_lines_copies_nothing(open_app):
    user = await open_app()
    user.enter("/usage")
    x, y = await user.place_of("No agent has reported")
    await user.drag((x, y + 1), (x + 9, y + 1))
    await user.catches_up()
    assert user.app.clipboard == ""
    await user.drag((x, y), (x + 7, y))
    await user.until(lambda: user.app.clipboard == "No agent")
