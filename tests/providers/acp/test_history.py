from collections import Counter

import pytest

from peon_tui.api.imports import summarise_import
from peon_tui.domain.basics import PeonError
from peon_tui.domain.messages import Prompt
from peon_tui.wiring.local_api import open_local_api
from tests.providers.acp.account import Account, methods


def chunk(who, text, **fields):
    content = {"type": "text", "text": text}
    return {"sessionUpdate": f"{who}_message_chunk", "content": content, **fields}


def session(folder, *replay, day=1):
    updated = f"2026-03-{day:02}T10:00:00Z"
    return {"cwd": str(folder), "title": "Old work", "updatedAt": updated, "replay": replay}


CALL = {"sessionUpdate": "tool_call", "toolCallId": "c", "kind": "execute", "status": "completed"}
FIRST = (
    chunk("user", "Run "),
    chunk("user", "it"),
    CALL | {"rawInput": {"command": "make"}},
    chunk("agent", "It ran."),
)
SECOND = (chunk("user", "Thanks"), chunk("agent", "Gladly."))


async def results(api, agent=None):
    return [(each.result, each.problem) async for each in api.imports.run(agent)]


async def texts(api):
    [thread] = await api.threads.page()
    messages = (entry.message for entry in await api.store.entries(thread.id))
    return [message.text for message in messages if getattr(message, "text", "")]


async def test_a_session_becomes_a_thread_once_grows_and_continues(config, project):
    account = Account(config, sessions={"s": session(project, *FIRST)})
    async with open_local_api(account.config) as api:
        await api.projects.trust(str(project))
        assert (await api.imports.count_new(), account.requests) == (0, [])
        assert await results(api) == [("imported", "")]
        assert await texts(api) == ["Run it", "make", "It ran."]
        assert await results(api) == [("unchanged", "")]
        assert account.requests.count("session/load") == 1

        account.write(sessions={"s": session(project, *FIRST, *SECOND, day=2)})
        assert await results(api, "acme") == [("updated", "")]
        assert await texts(api) == ["Run it", "make", "It ran.", "Thanks", "Gladly."]

        account.write(sessions={"s": session(project, *SECOND, *SECOND, *SECOND, day=3)})
        assert await results(api) == [("unchanged", "")]

        [thread] = await api.threads.page()
        async for _ in api.turns.run(thread.id, Prompt(text="More")):
            pass
        thread = await api.threads.get(thread.id)
        assert (thread.title, thread.turns, thread.sessions["acme"].id) == ("Old work", 3, "s")


async def test_no_agent_opens_an_untrusted_folder_and_one_bad_session_stops_no_other(
    config, project, tmp_path
):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    sessions = {
        "torn": session(project) | {"replay": None},
        "odd": session(project, *SECOND, {"sessionUpdate": "tool_call"}, "junk", day=2),
        "empty": session(project, day=3),
        "untrusted": session(elsewhere, *FIRST),
    }
    account = Account(config, sessions=sessions)
    async with open_local_api(account.config) as api:
        await api.projects.trust(str(project))
        torn, odd, empty, untrusted = await results(api)
        assert torn == ("damaged", "acme's session torn cannot be read: Its file is torn.")
        assert (odd[0], empty[0], untrusted[0]) == ("imported", "empty", "skipped")
        assert f"{elsewhere}: run `peon trust` there" in untrusted[1]
        assert await texts(api) == ["Thanks", "Gladly.", "A part of this turn could not be read."]
    assert account.requests.count("session/load") == 3
    assert summarise_import(Counter(skipped=1)) == "Imported nothing."


async def test_an_agent_that_cannot_list_is_an_error_only_when_named(config):
    async with open_local_api((account := Account(config)).config) as api:
        assert await results(api) == []
        with pytest.raises(PeonError, match="acme does not list its conversations"):
            await results(api, "acme")
        account.write(sessions={}, methods=methods("one"))
        [(result, problem)] = await results(api)
        assert result == "skipped" and "peon login acme" in problem
