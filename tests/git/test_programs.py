import asyncio
import os
import subprocess
import sys

import psutil

from peon_tui.git.programs import ProgramResult, run_program, started_in
from peon_tui.processes.watchdog import ProcessTree


async def test_cancelling_ends_the_programs_children_too(tmp_path):
    os.mkfifo(tmp_path / "held")
    script = "sleep 600 > held & wait"
    running = asyncio.create_task(run_program(["sh", "-c", script], tmp_path, os.environ))
    with await asyncio.to_thread((tmp_path / "held").open) as held:
        running.cancel()
        assert await asyncio.to_thread(held.read) == ""  # the end of file: its writer has gone


async def test_cancelling_while_the_program_starts_ends_its_children_too(tmp_path):
    os.mkfifo(tmp_path / "held")
    script = "sleep 600 > held & wait"
    running = asyncio.create_task(run_program(["sh", "-c", script], tmp_path, os.environ))
    # Two turns of the loop start the process, but do not yet connect its pipes.
    await asyncio.sleep(0)
    await asyncio.sleep(0)
    with (tmp_path / "held").open() as held:
        running.cancel()
        await asyncio.wait([running])
        assert (running.cancelled(), held.read()) == (True, "")


async def test_a_daemon_that_keeps_the_output_open_is_not_waited_for(tmp_path):
    finished = await run_program(["sh", "-c", "sleep 600 & echo $!; exit 3"], tmp_path, os.environ)
    psutil.Process(int(finished.stdout)).kill()
    assert finished.status == 3


def test_a_program_and_its_children_end_when_peon_is_killed(tmp_path):
    os.mkfifo(tmp_path / "held")
    peon = (
        "import asyncio, os, sys; from peon_tui.git.programs import run_program;"
        "command = ['sh', '-c', 'sleep 600 > held & wait'];"
        "asyncio.run(run_program(command, sys.argv[1], os.environ))"
    )
    with (
        subprocess.Popen([sys.executable, "-c", peon, tmp_path]) as process,
        (tmp_path / "held").open() as held,
    ):
        process.kill()
        assert held.read() == ""


async def test_a_program_carries_the_mark_of_the_hold_that_started_it(tmp_path):
    with started_in(tree := ProcessTree()):
        finished = await run_program(["env"], tmp_path, os.environ)
    tree.release()

    [mark] = tree.environment
    assert f"{mark}=1" in finished.stdout.decode().splitlines()


async def test_large_input_and_both_outputs_arrive_whole(tmp_path):
    data = os.urandom(1_000_000)
    script = "cat > copy; cat copy; cat copy >&2"

    finished = await run_program(["sh", "-c", script], tmp_path, os.environ, stdin=data)

    assert finished == ProgramResult(0, data, data)
