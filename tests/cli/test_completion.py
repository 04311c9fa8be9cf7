import os
import sys
from pathlib import Path

import pytest

from peon_tui import __version__
from peon_tui.cli.commands.completion import next_words
from tests.cli.terminal import Terminal
from tests.driving import start_thread


@pytest.mark.parametrize(
    ("typed", "offered", "not_offered"),
    [
        ([], {"run", "threads", "--agent"}, {"--json"}),
        (["run", "--json"], {"--detach"}, {"--json", "threads"}),
        (["run", "--mode"], {"plan", "full"}, {"--json"}),
        (["--agent"], {"scripted"}, {"claude"}),
    ],
)
def test_what_can_come_next(config, typed, offered, not_offered):
    words = set(next_words(typed, config))

    assert (words >= offered, words & not_offered) == (True, set())


async def test_bash_completes_a_command_a_thread_and_a_choice(core, project):
    thread_id = await start_thread(core, project, None)
    path = f"{os.environ['PATH']}:{Path(sys.executable).parent}"
    with Terminal(["bash", "--norc", "-i"], project, PATH=path, PS1="> ") as terminal:
        terminal.type(f'eval "$(peon completion bash)"\npeon exp\t{thread_id[:2]}\t--f\te\t')

        terminal.until(f"> peon export {thread_id} --format events")


def test_version(untrusting_peon):
    assert untrusting_peon("--version").stdout == f"peon {__version__}\n"
