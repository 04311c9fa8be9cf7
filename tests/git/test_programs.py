import asyncio
import os

import psutil

from peon_tui.git.programs import run_program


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
