"""The commands, settings and links in the manual's sentences are held against the product."""

import re
import shlex
from dataclasses import fields
from itertools import takewhile

import pytest

from peon_tui.cli import parser
from peon_tui.config import Config, ProjectConfig
from peon_tui.ui.actions.table import COMMANDS
from tests.manual.pages import PAGES, ROOT, prose, spans

PLACEHOLDERS = {"N": "1", "NUMBER": "1", "SHELL": "bash", "ID...": "ID"}
NOT_PEONS = {
    *("/add-dir", "/compact", "/fast", "/goal", "/init", "/permissions", "/review", "/status"),
    *("/bug", "/command", "/udno"),
}
"""The agents' own slash commands, then a template, a placeholder and a deliberate misspelling."""

each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


def command_lines(text):
    """The arguments of each `peon` in a line of shell, with its optional parts filled in."""
    for start in re.finditer(r"(?:^|\$ |\$\(|\| |&& )peon(?= |$)", text):
        rest = re.sub(r"[][]", "", text[start.end() :])
        if start[0].startswith("$("):
            rest = rest.rpartition(")")[0]
        words = shlex.shlex(rest, posix=True, punctuation_chars=True)
        words.whitespace_split = True
        own = takewhile(lambda word: word not in ("&&", "|", "<", ">"), words)
        yield [PLACEHOLDERS.get(word, word) for word in own]


def assert_parses(words):
    args = parser.parse(words)
    # Any unknown word would be taken for the folder to open.
    assert args.command or not args.path.islower() or "/" in args.path, f"No command {args.path}"


@each_page
def test_commands_in_the_text_exist_with_their_flags(page, capsys):
    """A sentence may leave out arguments, as in `peon run --detach`."""
    for span in spans(page):
        for words in command_lines(span):
            try:
                assert_parses(words)
            except SystemExit as stopped:
                complaint = capsys.readouterr().err
                assert not stopped.code or re.search("are required|expected one", complaint), span
                command = parser.COMMANDS.get(words[0], parser.COMMANDS[parser.WINDOW])
                known = {"--help", *(argument.name for argument in command.arguments)}
                assert {word for word in words if word.startswith("--")} <= known, span


@each_page
def test_slash_commands_exist(page):
    for span in spans(page):
        name, _, argument = span.partition(" ")
        if re.fullmatch(r"/[a-z-]+", name) and name not in NOT_PEONS:
            assert name[1:] in COMMANDS, span
            assert COMMANDS[name[1:]].argument or not argument, f"{name} takes no argument"


def links(page):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)) if "://" not in link]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@each_page
def test_links_and_pictures_exist(page):
    for link in links(page):
        name, _, anchor = link.partition("#")
        target = page.parent / name if name else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_the_readme_lists_every_page():
    table = prose(ROOT / "README.md").partition("## Documentation")[2]
    assert [
        page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in table
    ] == []


def test_every_setting_is_in_the_reference():
    named = {span.strip("[]").partition(".")[0] for span in spans(ROOT / "docs/configuration.md")}
    assert {field.name for field in (*fields(Config), *fields(ProjectConfig))} - named == {"paths"}


def test_every_command_is_in_the_reference():
    named = {
        words[0]
        for s in spans(ROOT / "docs/command-line.md")
        for words in command_lines(s)
        if words
    }
    assert set(parser.COMMANDS) - named == {parser.WINDOW}
