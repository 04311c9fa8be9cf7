"""The screen's view of an agent's limits, subagents, background tasks and MCP servers."""

import time

from peon_tui.domain import provider_events as pe
from peon_tui.domain.agents import AgentProfile, McpServer, SlashCommand, Subagent
from peon_tui.domain.limits import LimitWindow, PlanLimits
from peon_tui.domain.turns import Usage


def limits(used, **fields):
    window = LimitWindow(name="5h", used_percent=used, resets_at=time.time() + 3600)
    return pe.LimitsReported(limits=PlanLimits(at=time.time(), windows=(window,), **fields))


async def test_the_meter_shows_once_it_matters(open_app, threads, adapter):
    spent = pe.UsageReported(usage=Usage(input=10, cost=0.5, estimated=True))
    adapter.feed(thread_id := await threads.working("Go"), limits(20, plan="Max"), spent)
    user = await open_app((80, 24), thread_id=thread_id)
    await user.sees("~$0.50")
    assert "5h" not in user.text()

    adapter.feed(thread_id, limits(92))
    await user.sees("5h ▰▰▰▰▱ 92%", "has used 92% of its 5h limit")
    adapter.feed(thread_id, limits(100, overage=True))
    await user.sees("You now pay for what it uses")
    await user.click("paying by use")
    await user.sees("scripted · Max", "100%", "resets")


async def test_a_new_thread_shows_what_its_login_has_left(open_app, threads):
    await threads.idle("Earlier", limits(62))
    await (await open_app((44, 24))).sees("5h 62%")


async def test_a_subagent_is_followed_and_stopped(open_app, threads, adapter):
    scout = Subagent(id="s", name="Scout", doing="Reading a.py", steps=3, tokens=12_000)
    adapter.feed(thread_id := await threads.working("Go"), pe.SubagentsChanged(subagents=(scout,)))
    user = await open_app((80, 24), thread_id=thread_id)
    await user.click("Scout · 3 steps, 12k tokens · Reading a.py")
    await user.sees("Background tasks")
    adapter.feed(thread_id, pe.SubagentsChanged(subagents=(scout.but(steps=4),)))
    await user.sees("subagent · 4 steps")
    user.press("enter")
    await user.click("Stop it")

    assert await adapter.called("stop_task") == [thread_id, "s"]
    adapter.feed(thread_id, pe.SubagentsChanged(subagents=()))
    await user.no_longer_sees("Scout")


async def test_an_mcp_server_says_how_to_sign_in_and_is_reconnected(open_app, threads, adapter):
    user = await open_app((80, 24), thread_id=await threads.idle("Go"))
    user.enter("/mcp")
    await user.sees("MCP servers of scripted")
    [config] = await adapter.called("warm_up")
    server = McpServer(name="[b]docs", state="needs_login", sign_in="claude mcp login docs")
    profile = AgentProfile(capabilities=adapter.capabilities, mcp_servers=(server,))
    adapter.listener.described(config, profile)
    await user.sees("needs a login")
    await user.click("[b]docs")
    await user.sees("claude mcp login docs")

    await user.click("Restart scripted")

    await adapter.called("warm_up", 2)
    assert adapter.made("close")


async def test_mcp_with_more_words_goes_to_an_agent_that_has_it(open_app, threads, adapter, core):
    thread_id = await threads.idle("Go")
    [config] = await adapter.called("start_session")
    profile = AgentProfile(capabilities=adapter.capabilities, commands=(SlashCommand(name="mcp"),))
    adapter.listener.described(config, profile)
    (await open_app((80, 24), thread_id=thread_id)).enter("/mcp disable docs")

    [config] = await adapter.called("start_session", 2)
    assert config.prompt.text == "/mcp disable docs"


async def test_a_withdrawn_reply_leaves_the_screen(open_app, threads, adapter):
    adapter.feed(thread_id := await threads.working("Go"), pe.TextDelta(text="First try"))
    user = await open_app((80, 24), thread_id=thread_id)
    await user.sees("First try")
    adapter.feed(thread_id, pe.MessageBreak(key="a"), pe.MessagesWithdrawn(keys=("a",)))
    await user.sees("withdrew an attempt")
    assert "First try" not in user.text()
