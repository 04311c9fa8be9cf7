import pytest

from peon_tui.config import ConfigError, Paths, load_config, load_project_config
from peon_tui.providers.presets import choose_agent, known_agents


@pytest.fixture
def load(home):
    def load(content):
        paths = Paths.of_user()
        paths.config_file.write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_config(paths)

    return load


def test_a_file_saved_with_a_byte_order_mark_crlf_and_accents_is_read(load):
    config = load('\ufeffdefault_agent = "é"\r\n[agents."é"]\r\ncommand = ["café", "-x"]\r\n')
    assert known_agents(config)[config.default_agent].command == ("café", "-x")


def test_a_table_overrides_only_the_fields_that_it_sets(load):
    claude = known_agents(load('[agents.claude]\nenv = { A = "1" }'))["claude"]
    assert (claude.command, claude.protocol, claude.env["A"]) == (("claude",), "claude", "1")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("default_agent = claude", "line 1"),
        ("# settings\r\nmouse = False\r\n", "line 2, column 9): 'mouse = False'"),
        ("mouse =\N{NO-BREAK SPACE}true", r"'mouse =\xa0true'"),
        ("agents = [", "is not TOML"),
        ('theme = "dracula"', "with /theme"),
        ("[keys]\nmouse = false", "Move mouse above the first [table]"),
        ('[agents.claude]\nkeymap = "readline"', "Move keymap above the first [table]"),
        ('defualt_agent = "a"', "Did you mean default_agent?"),
        ('mouse = "no"', "mouse must be true or false"),
        ('[agents.a]\ncommand = "a --acp"', "agents.a.command must be a list of words"),
        ("[agents.a]\ncommand = []", "agents.a.command must be a list of words"),
        ('[agents.a]\nprotocol = "acp"', "agents.a needs a command"),
        ('[agents.claude]\nprotocol = "claud"', "Did you mean claude?"),
        ("[agents.claude]\nenv = { A = 1 }", "agents.claude.env.A must be text"),
        ("mouse = true".encode("utf-16"), "not UTF-8"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(load, content, complaint):
    with pytest.raises(ConfigError) as raised:
        known_agents(load(content))
    assert complaint in str(raised.value)
    assert "config.toml" in str(raised.value)


def test_an_unknown_default_agent_is_traced_to_the_file(load):
    with pytest.raises(ConfigError, match=r"config\.toml: default_agent .* Did you mean claude"):
        choose_agent(load('default_agent = "claud"'))


def test_with_no_agent_installed_the_demo_is_suggested(load):
    with pytest.raises(ConfigError, match="peon demo"):
        choose_agent(load(""))


def test_a_wrapper_that_cannot_be_split_is_a_mistake(tmp_path):
    (tmp_path / ".peon.toml").write_text('wrapper = "env \'A"')
    with pytest.raises(ConfigError, match="wrapper is not a command"):
        load_project_config(tmp_path)
