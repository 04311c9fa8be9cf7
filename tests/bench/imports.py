"""Bringing in Claude Code's conversations, and an ACP agent's."""

import resource
from pathlib import Path

from peon_tui.config import Paths, load_config
from tests.bench.app import ENTER
from tests.bench.figures import Figure
from tests.past import LONG_AGO, PastConversation
from tests.providers.acp.account import Account

BYTES_EACH = 250_000


def imports(trial):
    count = 2 * trial.scale
    size = f"{count * BYTES_EACH / 1e6:g} MB"
    _write_conversations(trial, count)
    yield trial.time("import").figure("`peon import`", size)
    yield trial.time("import").figure("`peon import`, with nothing new", size)

    _write_conversations(trial, count)
    with trial.app() as app:
        app.press("/import")
        with app.timed() as timing:
            app.press(ENTER, until="Importing")
            slowest = max(app.echoes(pause=0.02))
        yield Figure("Slowest key echo during an import", size, slowest, stall=timing.stall)


def acp_import(trial):
    """Sessions of ten turns each, which a scripted agent lists and replays."""

    def replay():
        for who, size in [("user", 100), ("agent", 2000)] * 10:
            content = {"type": "text", "text": trial.inputs.markdown(size)}
            yield {"sessionUpdate": f"{who}_message_chunk", "content": content}

    about = {"cwd": str(trial.project), "updatedAt": "2026-01-01T00:00:00Z"}
    sessions = {f"s{n}": about | {"replay": list(replay())} for n in range(2 * trial.scale)}
    Account(load_config(Paths.of_user()), sessions=sessions)
    yield trial.time("import", "--agent=acme").figure(
        "`peon import`, over ACP", f"{len(sessions)} sessions"
    )


def gigabyte(trial):
    """At the large size, 1,000 conversations of 1 GB in all. Run it alone, for the memory."""
    count = 10 * trial.scale
    _write_conversations(trial, count, bytes_each=1_000_000)
    size = f"{count:,} conversations, {count:,} MB"
    yield trial.time("import").figure("`peon import`", size, target=60_000)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1000
    yield Figure("`peon import`, peak memory", size, peak, "MB", target=200)


def _write_conversations(trial, count, bytes_each=BYTES_EACH):
    """Sizes have a long tail, as real ones do: of conversations, and of what commands print."""
    inputs, noise = trial.inputs, trial.inputs.random
    shares = [noise.lognormvariate(0, 1.5) for _ in range(count)]
    for number, share in enumerate(shares):
        past = PastConversation(Path.home(), trial.project, LONG_AGO + 3600 * number)
        wanted = count * bytes_each * share / sum(shares)
        while not past.file.exists() or past.file.stat().st_size < wanted:
            past.prompt(f"Now {inputs.markdown(100)}")
            for _ in range(noise.randrange(16)):
                past.command("cat module.py", inputs.code(int(40 * noise.lognormvariate(0, 1))))
            past.reply(inputs.markdown(500))
