import json
import os

import pytest

from peon_tui.api.threads import Choices
from peon_tui.config import ConfigError, load_config
from peon_tui.domain.basics import PeonError
from peon_tui.domain.provider_events import TurnComplete
from peon_tui.domain.sandbox import blocked_host
from peon_tui.providers.sandbox.new_settings import rename_new_settings
from tests.driving import said
from tests.git.repos import Repo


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


def record(records, pid, thread_id, *missing):
    records.mkdir(parents=True, exist_ok=True)
    content = {"thread": thread_id, "missing": list(map(str, missing)), "renamed": []}
    content["root"] = str(missing[0].parent)
    (records / f"missing-{pid}-0.json").write_text(json.dumps(content))


async def test_no_agent_starts_on_settings_that_a_sandbox_made(core, finished, config, project):
    confined = await finished(TurnComplete())
    record(config.paths.data / "sandbox", os.getpid(), confined, project / "opencode.json")
    (project / "opencode.json").write_text("{}")

    await finished(TurnComplete())

    assert [path.name for path in project.glob("opencode*")] == ["opencode.json.from-sandbox"]
    assert "appeared while the sandbox ran" in str(await said(core, confined, "Notice"))


def test_a_killed_sandbox_is_cleared_up_once_and_no_link_is_followed(tmp_path):
    (tmp_path / "outside/hooks").mkdir(parents=True)
    (tmp_path / ".github").symlink_to("outside")
    record(records := tmp_path / "records", 2**30, "t", tmp_path / ".github/hooks")

    [new] = rename_new_settings(records)

    assert new.renamed == str(tmp_path / ".github.from-sandbox")
    assert (os.listdir(tmp_path / "outside"), os.listdir(records)) == (["hooks"], [])


def test_settings_that_a_merge_brings_stay_until_they_are_changed(tmp_path, project):
    record(records := tmp_path / "records", os.getpid(), "t", project / "opencode.json")
    Repo(project).commit({"opencode.json": "{}"})
    assert list(rename_new_settings(records)) == []

    (project / "opencode.json").write_text('{"plugin": []}')
    assert [new.path for new in rename_new_settings(records)] == [str(project / "opencode.json")]
