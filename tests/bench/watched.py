"""Runs peon with its event loop timed: `python -m tests.bench.watched GAUGES CLOCK ARGUMENT...`

The loop is busy from the end of one `select` to the start of the next. GAUGES is a file that the
benchmark maps too, so reading them costs peon nothing.
"""

import mmap
import resource
import selectors
import sys
import time

CPU_SECONDS, LONGEST_STALL, PEAK_BYTES = range(3)
GAUGE_BYTES = 24
RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def open_gauges(path):
    with open(path, "r+b") as file:
        return memoryview(mmap.mmap(file.fileno(), GAUGE_BYTES)).cast("d")


def watch(gauges, clock):
    class Selector(selectors.DefaultSelector):
        woke = float("inf")

        def select(self, timeout=None):
            gauges[LONGEST_STALL] = max(gauges[LONGEST_STALL], clock() - self.woke)
            gauges[CPU_SECONDS] = time.process_time()
            gauges[PEAK_BYTES] = RSS_UNIT * resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
            ready = super().select(timeout)
            self.woke = clock()
            return ready

    selectors.DefaultSelector = Selector


if __name__ == "__main__":
    from peon_tui.cli import main

    watch(open_gauges(sys.argv[1]), getattr(time, sys.argv[2]))
    sys.exit(main(sys.argv[3:]))
