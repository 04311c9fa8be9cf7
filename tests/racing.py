"""Races between scripted agents. They get one prompt, and differ in the variable WHO."""

import json
import sys

from peon_tui.api.races import RacerSpec
from peon_tui.config import Paths, load_config
from peon_tui.domain.messages import Prompt
from peon_tui.domain.state import Setup
from tests.driving import at_rest
from tests.world import SCRIPTED_AGENT

SIGN = "run echo $WHO > answer.txt"
RIGHT_ANSWER = "cat answer.txt; grep -q hare answer.txt"


def enlist(*names):
    """Add those agents to the present HOME's settings, and return the settings."""
    paths, command = Paths.of_user(), json.dumps([sys.executable, str(SCRIPTED_AGENT)])
    tables = (f'[agents.{n}]\ncommand = {command}\nenv = {{ WHO = "{n}" }}\n' for n in names)
    paths.config_file.write_text("".join(tables) + paths.config_file.read_text())
    return load_config(paths)


async def start_race(core, folder, text=SIGN, check=RIGHT_ANSWER, agents=("hare", "snail")):
    project = await core.projects.root(str(folder))
    setup = Setup(project=project, cwd=str(folder), agent=agents[0], mode="edits")
    return await core.races.start(setup, [*map(RacerSpec.parse, agents)], Prompt(text=text), check)


async def finish_race(core, race):
    return [await at_rest(core, thread_id) for thread_id in race.racers]


async def check_output(core, thread):
    [entry] = await core.store.entries(thread.id, thread.check.index, thread.check.index + 1)
    return entry.output
