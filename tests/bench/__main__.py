"""Times peon through its screen and its command line, and prints a Markdown table.

Each benchmark runs in a scratch home at three sizes, each ten times the last. A time on the screen
runs from the key to the frame that answers it. A ratio is the worst figure over the target.
"""

import argparse
import compileall
import sys
import time
from pathlib import Path

import peon_tui
from tests.bench import board, changes, history, imports, landing, rules, streaming, turns, workflow
from tests.bench.figures import table
from tests.bench.hosts import hosts
from tests.bench.pull_requests import pull_requests
from tests.bench.trial import Trial
from tests.world import scratch_project

SCALES = {"small": 1, "usual": 10, "large": 100}
BENCHMARKS = {
    benchmark.__name__: benchmark
    for benchmark in (
        *(history.threads, history.long_thread, history.search, imports.imports),
        imports.acp_import,
        pull_requests,
        board.board,
        *(streaming.crowd, streaming.replies, streaming.results),
        *(turns.turns, turns.approval, turns.paste, turns.mentions),
        rules.rules,
        hosts,
        *(changes.checkpoints, changes.diffs, changes.undo, changes.worktrees),
        landing.forecasts,
        *workflow.BENCHMARKS,
    )
}
ON_REQUEST = {"gigabyte": imports.gigabyte, **workflow.ON_REQUEST}


def parse():
    parser = argparse.ArgumentParser(prog="python -m tests.bench", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help=f"default: all of {', '.join(BENCHMARKS)}")
    add("--size", action="append", choices=SCALES, help="default: all")
    add("--seed", type=int, default=1, help="chooses the inputs")
    add("--cpu", action="store_true", help="on a busy machine, count peon's CPU time instead")
    options = parser.parse_args()
    if unknown := set(options.names) - BENCHMARKS.keys() - ON_REQUEST.keys():
        parser.error(f"there is no benchmark {', '.join(unknown)}")
    return options


def main():
    options, figures, failed = parse(), [], []
    compileall.compile_dir(Path(peon_tui.__file__).parent, quiet=1)
    for name in options.names or BENCHMARKS:
        for size in options.size or SCALES:
            began = time.monotonic()
            try:
                with scratch_project() as project:
                    trial = Trial(project, SCALES[size], options.seed, options.cpu)
                    figures += (BENCHMARKS | ON_REQUEST)[name](trial)
            except AssertionError as failure:
                print(failure, file=sys.stderr)
                failed.append(f"{name} ({size})")
            print(f"{name}, {size}: {time.monotonic() - began:.0f} s", file=sys.stderr)
    print(table(figures))
    sys.exit(f"Unfinished: {', '.join(failed)}" if failed else 0)


main()
