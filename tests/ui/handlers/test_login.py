import asyncio

from peon_tui.api.logins import LoginChoice
from peon_tui.domain.agents import AgentOption, AgentProfile, Capabilities, OptionValue
from peon_tui.domain.basics import PeonError


class Logins:
    """Stands in for the API's logins. The test says when the browser is done."""

    def __init__(self):
        self.browser, self.ended = asyncio.get_running_loop().create_future(), asyncio.Event()

    async def choices(self, agent):
        return [LoginChoice("web", "In a browser", "Opens [b]a page", needs_terminal=False)]

    async def log_in(self, agent, method):
        try:
            yield "Type the code ABCD"
            await self.browser
        finally:
            self.ended.set()


async def test_a_login_shows_the_agents_words_and_can_be_cancelled_fail_or_succeed(open_app, core):
    user = await open_app()
    core.logins = Logins()
    user.enter("/login")
    await user.sees("Opens [b]a page")
    user.press("enter")
    await user.sees("Type the code ABCD")
    user.press("escape")
    await core.logins.ended.wait()
    await user.no_longer_sees("ABCD")
    assert "Logged in" not in user.text()

    for error, outcome in [(PeonError("It was refused."), "It was refused."), (None, "Logged in")]:
        core.logins = Logins()
        user.enter("/login web")
        await user.sees("Type the code ABCD")
        core.logins.browser.set_exception(error) if error else core.logins.browser.set_result(None)
        await user.sees(outcome)
        await user.no_longer_sees("ABCD")


async def test_an_option_is_chosen_from_the_agents_list_and_reaches_the_turn(open_app, adapter):
    values = (OptionValue(id="code", name="Code"), OptionValue(id="debug", name="Find bugs"))
    option = AgentOption(id="mode", name="Own mode", default="code", values=values)
    user = await open_app()
    user.enter("/option")
    (session,) = await adapter.called("warm_up")
    await user.sees("has not listed any options")
    profile = AgentProfile(capabilities=Capabilities(), options=(option,))
    adapter.listener.described(session, profile)
    await user.click("Own mode")
    await user.click("Find bugs")
    await user.sees("mode debug")
    user.enter("/option mode yolo")
    await user.sees('cannot be "yolo"')
    user.enter("Go")
    assert (await adapter.called("start_session"))[0].options == {"mode": "debug"}
