import pytest

from peon_tui.api.threads import Choices
from peon_tui.config import ConfigError
from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import new_id
from peon_tui.domain.messages import Prompt
from peon_tui.wiring.local_api import open_local_api
from tests.providers.acp.account import Account
from tests.providers.acp.test_session import option, with_modes
from tests.providers.acp.wire import Wire

URL = "https://agentclientprotocol.com/protocol/session-modes#"


def with_options(*options):
    return Wire(results={"session/new": {"sessionId": "s", "configOptions": list(options)}})


def modes_set(wire):
    return [params["modeId"] for params in wire.params("session/set_mode")]


def options_set(wire):
    return [(p["configId"], p["value"]) for p in wire.params("session/set_config_option")]


async def test_modes_whose_ids_are_urls_are_known_by_their_last_part():
    wire = await with_modes(f"{URL}agent", f"{URL}plan", f"{URL}autopilot").begin(mode="plan")
    assert "plan" in wire.profile.capabilities.modes
    await wire.conversation.set_mode("full")
    assert modes_set(wire) == [f"{URL}plan", f"{URL}agent"]
    wire.update("current_mode_update", currentModeId=f"{URL}plan")
    assert wire.heard.of(pe.ModeChanged) == [pe.ModeChanged(mode="plan")]


async def test_an_option_of_the_category_thinking_is_the_effort():
    wire = with_options(option("model", "m"), option("thinking", "off", "high"))
    await wire.begin(effort="high")
    assert (wire.profile.efforts_of(""), wire.profile.options) == (("off", "high"), ())
    assert options_set(wire) == [("the-thinking", "high")]


@pytest.mark.parametrize(
    ("offered", "chosen"),
    [
        (("accept-edits", "ask", "auto-approve"), ["ask"]),
        (("agent", "plan", "ask"), []),
        (("auto-high", "spec", "normal"), ["normal"]),
        (("plan", "autoEdit", "code"), ["code"]),
    ],
)
async def test_the_usual_mode_is_one_that_asks(offered, chosen):
    assert modes_set(await with_modes(*offered).begin()) == chosen


async def test_the_agents_own_modes_are_an_option_which_plan_overrides():
    wire = await with_modes("code", "debug", "plan", "yolo").begin(options={"mode": "debug"})
    [own] = wire.profile.options
    assert (own.default, [value.id for value in own.values]) == ("code", ["code", "debug"])
    await wire.conversation.set_mode("plan")
    await wire.conversation.set_mode("ask")
    assert modes_set(wire) == ["debug", "plan", "debug"]


async def test_options_are_set_and_none_can_stop_the_agent_asking():
    wire = with_options(
        option("mode", "default", "yolo"),
        option("_style", "plain", "terse"),
        option("permissions", "off", "on") | {"id": "allow_all"},
        {"id": "fast", "name": "Fast", "type": "boolean", "currentValue": False},
        {"id": "auto_approve", "name": "Approve", "type": "boolean", "currentValue": True},
    )
    wanted = {"the-_style": "terse", "fast": "on", "allow_all": "on", "mode": "yolo"}
    await wire.begin(options=wanted)
    assert [each.id for each in wire.profile.options] == ["the-_style", "fast"]
    assert options_set(wire) == [("auto_approve", False), ("the-_style", "terse"), ("fast", True)]
    warnings = [notice.text.partition(" ")[0] for notice in wire.heard.of(pe.Notice)]
    assert warnings == ["allow_all=on", "mode=yolo"]


async def test_a_thread_keeps_its_options_and_a_wrong_one_is_refused(config, project):
    async with open_local_api(Account(config).config) as api:
        await api.projects.trust(str(project))
        setup, thread_id = await api.projects.new_setup(str(project), "acme"), new_id()
        setup = await api.threads.choose_for_new(setup, Choices(options={"tone": "terse"}))
        for first in (setup, None):
            async for _ in api.turns.run(thread_id, Prompt(text="Go"), first):
                pass
            await api.pool.retire_all()
        entries = await api.store.entries(thread_id)
        assert [getattr(e.message, "text", "") for e in entries].count("A terse reply.") == 2
        with pytest.raises(ConfigError, match="Choose one of: plain, terse"):
            await api.threads.choose(thread_id, Choices(options={"tone": "loud"}))
