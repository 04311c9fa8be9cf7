from textual.app import App

from peon_tui.ui.widgets.cached_widget import CachedWidget
from tests.ui.headless import run_app


class Sign(CachedWidget):
    DEFAULT_CSS = "Sign { color: $primary; }"
    words = "old"

    def render(self):
        return self.words


async def test_its_lines_are_reused_until_it_is_refreshed_resized_or_restyled():
    app, sign = App(), Sign()

    def lines():
        return sign.render_lines(sign.size.region)

    async with run_app(app, (10, 2)) as pilot:
        await app.mount(sign)
        await pilot.pause()
        assert lines() is lines()

        sign.words = "new"
        sign.refresh()
        assert lines()[0].text == "new".ljust(10)

        await pilot.resize_terminal(6, 2)
        assert lines()[0].text == "new".ljust(6)

        before = lines()
        app.theme = "nord"
        while lines() == before:
            await pilot.pause()
        assert next(iter(lines()[0])).style.color.name == app.theme_variables["primary"].lower()
