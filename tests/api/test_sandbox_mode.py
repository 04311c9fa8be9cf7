import pytest

from peon_tui.api.threads import Choices
from peon_tui.config import ConfigError, load_config
from peon_tui.domain.basics import PeonError
from peon_tui.domain.provider_events import TurnComplete
from peon_tui.domain.sandbox import blocked_host


async def test_a_running_thread_cannot_enter_the_sandbox(api, start, adapter):
    thread_id = await start()
    await adapter.called("start_session")
    with pytest.raises(PeonError, match="into or out of the sandbox"):
        await api.threads.choose(thread_id, Choices(mode="sandbox"))


async def test_blocked_domains_are_listed_until_a_rule_allows_them(api, finished, project):
    hosts = ["a.example:443", "127.0.0.1:80", "b.example:443", "a.example:80"]
    thread_id = await finished(*map(blocked_host, hosts), TurnComplete())
    assert await api.rules.blocked_domains(thread_id) == ["a.example", "b.example"]

    await api.rules.allow(str(project), "domain:a.example")

    assert await api.rules.blocked_domains(thread_id) == ["b.example"]


@pytest.mark.parametrize(
    "line",
    ['domains = ["*"]', 'domains = ["https://a.example"]', 'domains = "a"', 'write = ["cache"]'],
)
def test_a_mistake_in_the_sandboxs_settings_is_named(config, line):
    config.paths.config_file.parent.mkdir(parents=True, exist_ok=True)
    config.paths.config_file.write_text(f"[sandbox]\n{line}\n")
    with pytest.raises(ConfigError, match=rf"sandbox\.{line.split()[0]} must be a list"):
        load_config(config.paths)
