"""What a benchmark measures, and the table of it all."""

import contextlib
import resource
import statistics
import time
from dataclasses import dataclass

STALL_TARGET = 50


@dataclass(frozen=True)
class Figure:
    work: str
    size: str
    value: float
    unit: str = "ms"
    target: float | None = None
    stall: float | None = None
    """The longest that the app's event loop was kept from its next event, in milliseconds."""


@dataclass
class Timing:
    milliseconds: float = 0
    stall: float | None = None

    def figure(self, work, size, target=None):
        return Figure(work, size, self.milliseconds, target=target, stall=self.stall)


def typical(timings):
    """The median time, with the worst stall."""
    timings = list(timings)
    stalls = [timing.stall for timing in timings if timing.stall is not None]
    return Timing(statistics.median(t.milliseconds for t in timings), max(stalls, default=None))


def cpu_seconds():
    """Of this process, and of its children that have ended."""
    return time.process_time() + sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


@contextlib.contextmanager
def stopwatch(clock):
    timing, began = Timing(), clock()
    yield timing
    timing.milliseconds = 1000 * (clock() - began)


def table(figures):
    """A row for each kind of work. A ratio over 1 misses its target, and is bold."""
    works = {}
    for figure in figures:
        works.setdefault(figure.work, []).append(figure)
    rows = [_row(work, sizes) for work, sizes in works.items()]
    if watched := [figure for figure in figures if figure.stall is not None]:
        worst = max(watched, key=lambda figure: figure.stall)
        longest = Figure("", f"{worst.work}: {worst.size}", worst.stall, target=STALL_TARGET)
        rows.append(_row("Longest stall of the event loop", [longest]))
    heads = ["Work", "Sizes", "Figures", "Longest stall", "Target", "Ratio"]
    return "\n".join(f"| {' | '.join(row)} |" for row in [heads, ["---"] * len(heads), *rows])


def _row(work, figures):
    unit, target = figures[-1].unit, figures[-1].target
    stalls = [figure.stall for figure in figures if figure.stall is not None]
    ratio = target and max(figure.value for figure in figures if figure.target) / target
    return [
        work,
        _sizes([figure.size for figure in figures]),
        f"{' / '.join(_number(figure.value) for figure in figures)} {unit}",
        f"{max(stalls):.0f} ms" if stalls else "",
        f"{target:g} {unit}" if target else "",
        "" if not target else f"{ratio:.2f}" if ratio <= 1 else f"**{ratio:.2f}**",
    ]


def _sizes(sizes):
    """Their unit is named once."""
    return " / ".join([*(size.partition(" ")[0] for size in sizes[:-1]), sizes[-1]])


def _number(value):
    return f"{value:.2f}" if value < 10 else f"{value:,.0f}"
