from peon_tui.domain.sandbox import blocked_host
from tests.driving import start_thread


async def test_one_key_allows_a_domain_but_not_a_local_name(open_app, core, adapter, project):
    user = await open_app(thread_id=(id := await start_thread(core, project)))
    await adapter.called("start_session")
    adapter.feed(id, *map(blocked_host, ["a.example:443", "mine.localhost:80"]), adapter.END)
    await user.sees("blocked mine.localhost:80")

    user.press("alt+y")
    await user.sees("From the next turn")
    assert await core.rules.blocked_domains(id) == []

    user.press("alt+y")
    await user.sees("no blocked domain left", "name or an address")
