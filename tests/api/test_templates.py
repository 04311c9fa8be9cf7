import pytest

from peon_tui.config import ConfigError
from peon_tui.domain.messages import Prompt
from peon_tui.domain.templates import Template


@pytest.fixture
def write(project, config):
    def write(name, content, *, own=False):
        folder = config.paths.config_file.with_name("prompts") if own else project / ".peon/prompts"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.md").write_bytes(content)

    return write


async def test_a_template_is_filled_in_and_the_projects_wins(api, adapter, project, start, write):
    write("bug", b"Mine", own=True)
    write("tidy", b"Tidy up.", own=True)
    write("bug", b"\xef\xbb\xbf---\r\ndescription: Mend\r\n---\r\nMend $ARGUMENTS.\r\nTest.\r\n")

    thread_id = await start(r"/bug \1 $ARGUMENTS")

    [config] = await adapter.called("start_session")
    assert config.prompt.text == "Mend \\1 $ARGUMENTS.\nTest."
    assert (await api.threads.get(thread_id)).title == r"Mend \1 $ARGUMENTS."
    assert (await api.threads.get(await start("/tidy a.txt"))).title == "a.txt: Tidy up."
    listed = [(c.name, c.description, c.hint) for c in await api.templates.commands(str(project))]
    assert listed == [("bug", "Mend", "ARGUMENTS"), ("tidy", "Tidy up.", "")]


@pytest.mark.parametrize(
    ("content", "complaint"),
    [("Fix".encode("utf-16-le"), "not UTF-8"), (b"caf\xe9", "not UTF-8"), (b"\n", "no prompt")],
)
async def test_a_template_that_cannot_be_read_is_named(core, project, write, content, complaint):
    write("bad", content)
    with pytest.raises(ConfigError, match=f"bad.md .*{complaint}"):
        core.templates.expanded(str(project), Prompt(text="/bad"))
    assert core.templates.expanded(str(project), Prompt(text="/compact")).text == "/compact"


@pytest.mark.parametrize(
    ("text", "filled"),
    [
        ("Review.", "Review.\n\nx y"),
        ("${ARGUMENTS}s, $ARGUMENTS_LIST, $ARGUMENTS", "x ys, $ARGUMENTS_LIST, x y"),
        ("---\nA rule, then text\n---\n$ARGUMENTS", "---\nA rule, then text\n---\nx y"),
    ],
)
def test_where_the_arguments_go(text, filled):
    assert Template.parse("t", text).filled("x y") == filled
