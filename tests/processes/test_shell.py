import asyncio

from peon_tui.processes.shell import run_shell
from tests.cli.conftest import is_gone


async def test_output_and_errors_come_in_order_with_the_exit_status(tmp_path):
    output = asyncio.Queue()

    status = await run_shell("echo é; echo bad >&2; cat; exit 7", str(tmp_path), output.put)

    assert status == 7
    assert "".join(output.get_nowait() for _ in range(output.qsize())) == "é\nbad\n"


async def test_cancelling_ends_what_the_command_started(tmp_path):
    output = asyncio.Queue()
    command = "trap '' TERM; sleep 300 & echo $!; wait"
    running = asyncio.create_task(run_shell(command, str(tmp_path), output.put))
    pid = int(await output.get())

    running.cancel()
    await asyncio.wait([running])

    assert is_gone(pid)
