"""The real app in a 120x40 pseudo-terminal, timed from a key to the bytes that answer it."""

import contextlib
import re
import sys
import tempfile
import time
from collections import deque
from pathlib import Path

import psutil

from tests.bench import watched
from tests.bench.figures import Timing, stopwatch
from tests.bench.screen import Screen
from tests.cli.terminal import Terminal
from tests.world import SCRIPTED_AGENT

SIZE = (120, 40)
PATIENCE = 60
EMULATE_AFTER = 0.5
ENTER, ESC, TAB, BACKSPACE = "\r\x1b\t\x7f"
PAGE_UP, PAGE_DOWN, CTRL_HOME, CTRL_END = "\x1b[5~", "\x1b[6~", "\x1b[1;5H", "\x1b[1;5F"
PROBES = [chr(code) for code in range(0x10D0, 0x10F1)]
"""Georgian letters, which no input holds."""
ANY_FRAME = r"\w"
LOADED = "default model|small"
"""The status line, which is drawn once the store is open and the threads are listed."""
_CONTROL = re.compile(rb"\x1b(\[[0-?]*[ -/]*[@-~]|\].*?(\x07|\x1b\\))")


def ctrl(letter):
    return chr(ord(letter) & 31)


class App(Terminal):
    def __init__(self, arguments, folder, by_cpu, **env):
        self._gauge_file = tempfile.NamedTemporaryFile()  # noqa: SIM115
        self._gauge_file.truncate(watched.GAUGE_BYTES)
        self._gauges = watched.open_gauges(self._gauge_file.name)
        self._real_clock = self.cpu_seconds if by_cpu else time.monotonic
        self._emulated, self._unemulated, self._overrun = Screen(), deque(), 0
        self._launched, self._since = self._clock(), 0
        watcher = [self._gauge_file.name, "thread_time" if by_cpu else "monotonic"]
        command = [sys.executable, "-m", watched.__name__, *watcher, *arguments]
        super().__init__(command, folder, SIZE, PYTHONPATH=str(Path(__file__).parents[2]), **env)

    def __exit__(self, *exception):
        family = psutil.Process(self.process.pid).children(recursive=True)
        super().__exit__(*exception)
        self._gauge_file.close()
        # Its watchdog ends the agents, which must not run on into the next measurement.
        while any(map(_runs, family)):
            time.sleep(0.02)

    def cpu_seconds(self):
        return self._gauges[watched.CPU_SECONDS]

    def megabytes(self):
        """Of peon's own processes."""
        root = psutil.Process(self.process.pid)
        family = filter(_runs, [root, *root.children(recursive=True)])
        own = [process for process in family if str(SCRIPTED_AGENT) not in process.cmdline()]
        return sum(process.memory_info().rss for process in own) / 1e6

    def peak_megabytes(self):
        """The most that the app's own process has held."""
        return self._gauges[watched.PEAK_BYTES] / 1e6

    def since_launch(self):
        return Timing(1000 * (self._clock() - self._launched))

    def _clock(self):
        return self._real_clock() - self._overrun

    def read(self, seconds):
        start = len(self.output)
        if got := super().read(seconds):
            self._unemulated.append((start, len(self.output), self._real_clock()))
        return got

    def sees(self, pattern):
        """Read until it has been drawn, since the last keys. Returns the match."""
        began, start = time.monotonic(), self._since
        while not (found := re.search(pattern, _plain(self.output[start:]))):
            waited = time.monotonic() - began
            if waited > EMULATE_AFTER and (found := self._find_on_screen(pattern)):
                break
            assert waited < PATIENCE, f"Never saw {pattern!r} on:\n{self.text}"
            start = max(start, self.output.rfind(b"\x1b", start, -1000))
            self.read(EMULATE_AFTER)
        return found

    def _find_on_screen(self, pattern):
        """Find text that was sent in pieces, and put the clock back to when it was complete."""
        while self._unemulated:
            start, stop, read_at = self._unemulated.popleft()
            self._emulated.mark(mark := self._since if start >= self._since else None)
            self._emulated.feed(bytes(self.output[start:stop]))
            if mark is not None and (found := self._emulated.find(pattern, mark)):
                self._overrun += self._real_clock() - read_at
                return found
        return None

    def rest(self, seconds):
        deadline = time.monotonic() + seconds
        while (left := deadline - time.monotonic()) > 0:
            self.read(left)

    def settle(self):
        """Until the app has done what it put off, such as colouring."""
        [app] = psutil.Process(self.process.pid).children()
        for _ in range(40):
            before = self.cpu_seconds()
            self.rest(0.06)
            if self.cpu_seconds() - before < 0.008 and app.status() != psutil.STATUS_RUNNING:
                return

    def press(self, keys, until=None):
        self._since = len(self.output)
        self.type(keys)
        return self.sees(until) if until else self.settle()

    @contextlib.contextmanager
    def timed(self):
        """A stall counts even if it comes after the frame that was waited for."""
        self._since, self._gauges[watched.LONGEST_STALL] = len(self.output), 0
        with stopwatch(self._clock) as timing:
            yield timing
        self.settle()
        timing.stall = 1000 * self._gauges[watched.LONGEST_STALL]

    def time(self, keys, until=ANY_FRAME):
        with self.timed() as timing:
            self.press(keys, until)
        return timing

    def enter(self, text, until):
        """Time a prompt or a slash command, from its Enter."""
        self.press(text)
        return self.time(ENTER, until)

    def command(self, text):
        """Time a slash command that draws no new words, from its Enter to its last frame."""
        self.press(text)
        with self.timed() as timing:
            began = self._clock()
            self.press(ENTER, until=ANY_FRAME)
            drawn = self._clock()
            while self.read(0.25):
                drawn = self._clock()
        return Timing(1000 * (drawn - began), timing.stall)

    def dismiss(self):
        """Esc in the kitty protocol, which the next key cannot turn into Alt with that key."""
        self.press("\x1b[27u", until=ANY_FRAME)
        self.settle()

    def echoes(self, pause):
        """The milliseconds that each of some keys takes to show."""
        delays = []
        for probe in PROBES:
            with stopwatch(self._clock) as timing:
                self.press(probe, until=probe)
            delays.append(timing.milliseconds)
            self.rest(pause)
        return delays


def _plain(output):
    return _CONTROL.sub(b"", output).decode(errors="replace")


def _runs(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
