"""No input ends the app."""

import pytest
from textual import events
from textual.widgets._toast import Toast

from peon_tui.ui.composer.view import Composer
from peon_tui.ui.window.key_router import KeyRouter


def mouse(kind, x, y):
    return kind(None, x, y, 0, 0, button=1, shift=False, meta=False, ctrl=False)


async def test_a_second_click_finds_a_toast_removed_but_still_laid_out(open_app):
    user = await open_app()
    user.app.notify("Click me")
    place = await user.place_of("Click me")
    toast = user.app.screen.query_one(Toast)
    with user.app.batch_update():
        await toast.parent.remove()
        assert user.app.screen.get_widget_at(*place)[0] is toast
        for kind in events.MouseDown, events.MouseUp:
            await user.app.on_event(mouse(kind, *place))
    user.press(*"typing on")
    await user.sees("typing on")


@pytest.mark.parametrize(("owner", "method"), [(Composer, "press"), (KeyRouter, "route")])
async def test_a_fault_behind_a_key_is_reported(open_app, monkeypatch, caplog, owner, method):
    user = await open_app(draft="in hand")
    with monkeypatch.context() as faulty:
        faulty.setattr(owner, method, lambda *_: 1 / 0)
        user.press("x")
        await user.sees("fault in peon", "ZeroDivisionError")
    user.press(*", typing on")
    await user.sees("in hand, typing on")
    caplog.clear()
