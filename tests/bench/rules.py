"""A project's rules: the cost of judging a command line by them."""

import time

from peon_tui.domain.patterns import covering
from peon_tui.providers.request_parts import command_parts
from tests.bench.figures import Timing, typical


def rules(trial):
    patterns = [f"tool{number} run *" for number in range(10 * trial.scale)]
    script = " && ".join(f"{pattern[:-1]}-x 'a b' 2>&1" for pattern in patterns[-5:])

    def judge():
        began = time.process_time()
        assert covering(patterns, command_parts(script, "/"))
        return Timing(1000 * (time.process_time() - began))

    size = f"{len(patterns):,} rules"
    yield typical(judge() for _ in range(5)).figure("Judge five commands by the rules", size)
