"""A program in a real pseudo-terminal, and the screen that it draws."""

import contextlib
import fcntl
import os
import pty
import select
import struct
import subprocess
import termios
import time
from pathlib import Path

import pyte

from tests.cli.conftest import PATIENCE

_WITH_ENDLESS_HOLD = """
import runpy, sys
from unittest.mock import patch
from peon_tui.cli import tuning

tuning.prepare_for_app()
patch("peon_tui.ui.actions.runner.LONGEST_HOLD_SECONDS", 3600).start()
del sys.argv[0]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


def with_endless_hold(program):
    """The command for an installed `peon` in which a key that is left waiting waits for good.

    The app gives up such a wait after a second, which a test could notice only by timing it.
    """
    return [Path(program).resolve().with_name("python"), "-P", "-c", _WITH_ENDLESS_HOLD, program]


class _Screen(pyte.Screen):
    def select_graphic_rendition(self, *attributes, private=False):
        """Only the text matters here, and pyte cannot parse the keyboard protocols' `m`."""


class Terminal(contextlib.AbstractContextManager):
    def __init__(self, command, cwd, size=(100, 30), **env):
        self._master, slave = pty.openpty()
        self.output = bytearray()
        self._screen = _Screen(*size)
        self._parser, self._parsed = pyte.ByteStream(self._screen), 0
        self._sizes = []
        self.resize(*size)
        self.modes_at_start = self.modes
        self.process = subprocess.Popen(
            command,
            cwd=cwd,
            env={**os.environ, "TERM": "xterm-256color", "LANG": "C.UTF-8", **env},
            preexec_fn=lambda: os.login_tty(slave),
            pass_fds=[slave],
        )
        os.close(slave)

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    @property
    def text(self):
        self._parse()
        return "\n".join(line.rstrip() for line in self._screen.display)

    @property
    def modes(self):
        return termios.tcgetattr(self._master)

    def type(self, keys):
        data = keys.encode()
        while data:
            data = data[os.write(self._master, data[:1024]) :]
            self.read(0)

    def resize(self, columns, rows):
        self._sizes.append((len(self.output), rows, columns))
        fcntl.ioctl(self._master, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))

    def hang_up(self):
        if self._master is not None:
            os.close(self._master)
            self._master = None

    def read(self, seconds):
        """Take what has been written. False if there was nothing."""
        if select.select([self._master], [], [], seconds)[0]:
            with contextlib.suppress(OSError):
                self.output += (data := os.read(self._master, 1 << 16))
                return bool(data)
        return False

    def until(self, condition):
        """Read until the screen shows that text, or the function returns true."""
        met = (lambda: condition in self.text) if isinstance(condition, str) else condition
        deadline = time.monotonic() + PATIENCE
        while not met():
            assert time.monotonic() < deadline, f"Never saw {condition!r} on:\n{self.text}"
            self.read(0.05)

    def exit_status(self):
        self.until(lambda: self.process.poll() is not None)
        while self.read(0):
            pass
        return self.process.returncode

    def _parse(self):
        """Only on demand: pyte is slow enough to spoil a benchmark."""
        for end, *size in [*self._sizes, (len(self.output),)]:
            self._parser.feed(bytes(self.output[self._parsed : end]))
            self._screen.resize(*size)
            self._parsed = end
        self._sizes.clear()
