import contextlib

import psutil
import pytest

from peon_tui.cli import main
from peon_tui.domain import provider_events as pe
from peon_tui.domain.basics import PeonError, new_id
from peon_tui.domain.messages import Prompt
from peon_tui.domain.turns import AgentSession
from peon_tui.providers.acp.handshake import Handshake
from peon_tui.providers.acp.login import methods_of
from peon_tui.providers.adapter import AgentError
from peon_tui.providers.presets import Agent
from peon_tui.wiring import open_api
from tests.providers.acp.account import AGENT, Account, methods
from tests.providers.acp.wire import Wire

REFUSAL = {"code": -32000, "message": "Authentication required"}


class LockedWire(Wire):
    """An agent that opens no session until it has had `authenticate`."""

    def __init__(self, offered, agent="some", refusal=REFUSAL, **options):
        offers = {"loadSession": True}
        handshake = {"protocolVersion": 1, "authMethods": offered, "agentCapabilities": offers}
        results = {"initialize": handshake, "session/new": refusal, "session/load": refusal}
        super().__init__(agent, results, **options)

    def _take(self, frame):
        if frame.get("method") == "authenticate" and "authenticate" not in self.results:
            self.results |= {"session/new": {"sessionId": "s"}, "session/load": {}}
        super()._take(frame)


async def test_an_only_method_is_used_at_the_prompt_and_not_while_warming_up():
    wire = LockedWire(methods("browser"))
    await wire.conversation.open()
    assert (wire.params("authenticate"), wire.profile.logged_in) == ([], False)
    await wire.prompt()
    assert wire.params("authenticate") == [{"methodId": "browser"}]
    assert wire.heard.of(pe.SessionReached) and wire.profile.logged_in is None


async def test_a_session_is_resumed_after_the_login():
    wire = await LockedWire(methods("browser"), session=AgentSession(id="old")).begin()
    assert wire.params("session/prompt")[0]["sessionId"] == "old"


async def test_plan_mode_is_refused_if_the_agent_turns_out_to_have_none():
    wire = LockedWire(methods("browser"))
    with pytest.raises(AgentError, match="no plan mode"):
        await wire.begin(mode="plan")


@pytest.mark.parametrize(
    "offered", [methods("google", "key"), [{"id": "t", "name": "Google", "type": "terminal"}]]
)
async def test_the_ways_are_offered_and_none_is_guessed(offered):
    wire = LockedWire(offered)
    with pytest.raises(AgentError, match=r"`peon login some`\. It offers: Google"):
        await wire.begin()
    assert wire.params("authenticate") == []


async def test_gemini_names_the_real_cause_for_a_personal_account():
    said = "This client is no longer supported for Gemini Code Assist for individuals."
    wire = LockedWire(methods("oauth", "key"), "gemini", {"code": -32000, "message": said})
    with pytest.raises(AgentError, match=r"^Google no longer serves.*GEMINI_API_KEY") as raised:
        await wire.begin()
    assert "not logged in" not in str(raised.value)
    assert raised.value.kind == "error"  # the badge of "login" says "Not logged in"


@pytest.mark.parametrize(
    ("offer", "command"),
    [
        ({"type": "terminal", "args": ["--login"]}, ("/bin/a", "acp", "--login")),
        ({"_meta": {"type": "terminal", "args": ["--auth"]}}, ("/bin/a", "--auth")),
        ({"_meta": {"terminal-auth": {"command": "/b", "args": ["in"]}}}, ("/b", "in")),
        ({"_meta": {"terminal-auth": {"command": "other", "args": ["in"]}}}, ("/bin/a", "in")),
        ({"type": "agent"}, ()),
        ({"type": "_unknown"}, None),
    ],
)
def test_each_form_of_terminal_login_gives_its_command(offer, command):
    handshake = Handshake({"authMethods": [{"id": "x", **offer}, "junk"]})
    found = methods_of(Agent("a", ("/bin/a", "acp")), handshake)
    assert [method.command for method in found] == ([] if command is None else [command])


async def log_in(config, method, role="command"):
    async with open_api(config, role) as api:
        return [line async for line in api.logins.log_in("acme", method)]


async def reply(config, project):

    async with open_api(config) as api:
        await api.projects.trust(str(project))
        setup = await api.projects.new_setup(str(project), "acme")
        async for _ in api.turns.run(thread_id := new_id(), Prompt(text="Go"), setup):
            pass
        return (await api.threads.get(thread_id)).outcome


@pytest.mark.parametrize(("keeps", "logins"), [(True, 1), (False, 2)])
async def test_the_chosen_method_is_repeated_only_if_the_agent_forgets(
    config, project, keeps, logins
):
    account = Account(config, methods=methods("one", "two"), keeps=keeps)
    assert await reply(account.config, project) == "failed"
    assert await log_in(account.config, "two") == ["Open https://example.com/device and type ABCD"]
    assert await reply(account.config, project) == "completed"
    assert account.requests.count("authenticate") == logins


@pytest.mark.parametrize(
    ("method", "words"), [("refused", "The browser was closed"), ("hollow", "still not logged in")]
)
async def test_a_login_that_did_not_work_says_so(config, method, words):
    with pytest.raises(PeonError, match=words):
        await log_in(Account(config, methods=methods(method)).config, method)


async def test_a_login_that_is_given_up_leaves_no_process(config):
    async with (
        open_api(Account(config, methods=methods("never")).config) as api,
        contextlib.aclosing(api.logins.log_in("acme", "never")) as lines,
    ):
        assert "ABCD" in await anext(lines)
    assert not [p for p in psutil.Process().children() if str(AGENT) in p.cmdline()]


def terminal(method_id, password):
    env = {"PASSWORD": password}
    return {"id": method_id, "name": "Type", "type": "terminal", "args": ["--login"], "env": env}


async def test_a_terminal_login_runs_the_program_and_its_status_decides(config, project):
    account = Account(config, methods=[terminal("good", "right"), terminal("bad", "wrong")])
    with pytest.raises(PeonError, match="exited with status 3"):
        await log_in(account.config, "bad")
    with pytest.raises(PeonError, match="needs a terminal"):
        await log_in(account.config, "good", "server")
    await log_in(account.config, "good")
    assert await reply(account.config, project) == "completed"
    assert "authenticate" not in account.requests


def test_the_command_lists_the_ways_and_needs_a_choice_among_several(config, capsys):
    Account(config, methods=methods("one", "two"), keeps=True)
    assert main(["login", "acme", "--list"]) == 0
    assert capsys.readouterr().out == "one  One\ntwo  Two\n"
    assert main(["login", "acme"]) == 2
    assert "--method: one, two" in capsys.readouterr().err
    assert main(["login", "acme", "--method", "two"]) == 0
    assert capsys.readouterr().out == "Logged in to acme.\n"
