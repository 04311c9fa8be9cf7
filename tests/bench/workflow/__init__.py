"""Benchmarks of what surrounds a turn: checks, merges, loops, sandboxes and everyday commands."""

from tests.bench.workflow import checks, everyday, loops, real_tools

BENCHMARKS = (
    *(checks.branches, checks.check_output, checks.merge_queue),
    *(loops.loops, loops.notify),
    *(everyday.scripts, everyday.templates, everyday.allowed, everyday.servers),
)
ON_REQUEST = {"sandbox": real_tools.sandbox, "pushes": real_tools.pushes}
