from peon_tui.providers.presets import PRESETS
from tests.providers.agent_docs import PAGE, current_page


async def test_the_table_of_capabilities_is_current():
    assert "Version tested" in PAGE.read_text()
    assert PAGE.read_text() == await current_page(), "Run `make docs`."


def test_every_preset_is_listed_with_its_command():
    for agent in PRESETS:
        assert f"| `{agent.name}` | `{' '.join(agent.command)}` |" in PAGE.read_text()
