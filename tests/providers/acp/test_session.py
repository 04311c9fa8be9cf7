import pytest

from peon_tui.domain import provider_events as pe
from peon_tui.domain.turns import AgentSession
from peon_tui.providers.acp.dialects import dialect_of
from peon_tui.providers.acp.launch import AcpLaunch
from peon_tui.providers.adapter import AgentError, SessionLost
from peon_tui.providers.presets import Agent
from tests.providers.acp.wire import Wire

EARLIER = AgentSession(id="old")


def offering(**capabilities):
    return {"initialize": {"protocolVersion": 1, "agentCapabilities": capabilities}}


def with_modes(current, *others):
    modes = [{"id": mode, "name": mode} for mode in (current, *others)]
    state = {"sessionId": "s", "modes": {"currentModeId": current, "availableModes": modes}}
    return Wire(results={"session/new": state})


def option(category, current, *others):
    choices = [{"value": value, "name": value} for value in (current, *others)]
    return {"id": f"the-{category}", "category": category, "currentValue": current} | {
        "options": [{"group": "all", "name": "All", "options": choices}]
    }


@pytest.mark.parametrize(("version", "remedy"), [(0, "Update some."), (2, "Update peon.")])
async def test_another_protocol_version_says_which_side_to_update(version, remedy):
    with pytest.raises(AgentError, match=f"needs version 1. {remedy}"):
        await Wire(results={"initialize": {"protocolVersion": version}}).begin()


async def test_a_missing_login_is_described_and_explained():
    methods = [{"id": "cli", "name": "CLI", "description": "Run `some login`"}]
    handshake = {"protocolVersion": 1, "authMethods": methods}
    wire = Wire(results={"initialize": handshake, "session/new": {"code": -32000}})
    with pytest.raises(
        AgentError, match=r"not logged in.*peon login some.*Run `some login`"
    ) as raised:
        await wire.begin()
    assert (raised.value.kind, wire.profile.logged_in) == ("login", False)


async def test_a_session_is_resumed_without_a_replay_where_it_can_be():
    offers = offering(loadSession=True, sessionCapabilities={"resume": {}})
    wire = await Wire(results=offers, session=EARLIER).begin()
    assert wire.params("session/resume")[0]["sessionId"] == "old"
    assert wire.heard == [pe.SessionReached(session_id="old")]


@pytest.mark.parametrize(
    "results", [{}, offering(loadSession=True) | {"session/load": {"code": -32603}}]
)
async def test_a_session_that_cannot_be_loaded_is_lost(results):
    with pytest.raises(SessionLost):
        await Wire(results=results, session=EARLIER).begin()


async def test_a_missing_login_does_not_lose_the_session():
    results = offering(loadSession=True) | {"session/load": {"code": -32000}}
    with pytest.raises(AgentError) as raised:
        await Wire(results=results, session=EARLIER).begin()
    assert not isinstance(raised.value, SessionLost)


async def test_an_agent_without_a_plan_mode_is_not_offered_one():
    wire = with_modes("default")
    await wire.begin()
    assert wire.profile.capabilities.modes == ("ask", "edits", "sandbox", "full")


@pytest.mark.parametrize("mode", ["ask", "edits", "full"])
async def test_an_agent_that_starts_in_a_loose_mode_is_made_to_ask(mode):
    wire = await with_modes("yolo", "plan", "default").begin(mode=mode)
    assert wire.params("session/set_mode") == [{"sessionId": "s", "modeId": "default"}]


async def test_the_mode_changes_during_a_turn():
    wire = await with_modes("build", "plan").begin()
    await wire.conversation.set_mode("plan")
    wire.update("current_mode_update", currentModeId="plan")
    await wire.conversation.set_mode("ask")
    assert [params["modeId"] for params in wire.params("session/set_mode")] == ["plan", "build"]
    assert wire.heard.of(pe.ModeChanged) == []


async def test_a_model_brings_its_own_efforts():
    before = [option("model", "quick", "deep")]
    after = [option("model", "deep", "quick"), option("thought_level", "low", "high")]
    results = {
        "session/new": {"sessionId": "s", "configOptions": before},
        "session/set_config_option": {"configOptions": after},
    }
    wire = await Wire(results=results).begin(model="deep", effort="high")
    changes = [(p["configId"], p["value"]) for p in wire.params("session/set_config_option")]
    assert changes == [("the-model", "deep"), ("the-thought_level", "high")]
    efforts = {model.id: model.efforts for model in wire.profile.models}
    assert (efforts, wire.profile.default_model) == (
        {"quick": (), "deep": ("low", "high")},
        "quick",
    )


async def test_a_refused_model_is_named():
    results = {
        "session/new": {"sessionId": "s", "configOptions": [option("model", "quick")]},
        "session/set_config_option": {"code": -32602, "message": "Unknown"},
    }
    with pytest.raises(AgentError, match="could not switch to slow: Unknown"):
        await Wire(results=results).begin(model="slow")


async def test_commands_are_listed_and_compact_among_them_is_compaction():
    wire = await Wire().begin()
    assert not wire.profile.capabilities.compaction
    compact = {"name": "compact", "description": "Shorten", "input": {"hint": "focus"}}
    wire.update("available_commands_update", availableCommands=[compact])
    assert [(command.name, command.hint) for command in wire.profile.commands] == [
        ("compact", "focus")
    ]
    assert wire.profile.capabilities.compaction


def test_opencode_is_made_to_ask_under_any_name():
    agent = Agent("work", ("/opt/bin/opencode", "acp"))
    environment = dialect_of(agent).environment(AcpLaunch("/project", {"HOME": "/home"}))
    assert '"bas?": "ask"' in environment["OPENCODE_PERMISSION"]
