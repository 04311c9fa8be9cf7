from peon_tui.domain.sandbox import blocked_host


async def test_one_key_allows_the_domain_that_was_blocked(open_app, adapter, core, project):
    user = await open_app()
    user.enter("Fetch it")
    (session,) = await adapter.called("start_session")
    adapter.feed(session.thread_id, blocked_host("example.com:443"))
    await user.sees("The sandbox blocked example.com.")

    user.press("alt+y")

    await user.sees("From the next turn")
    assert await core.rules.of_project(str(project)) == ["domain:example.com"]
