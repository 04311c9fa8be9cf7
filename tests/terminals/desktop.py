"""An X server of the tests' own, with a keyboard that is pressed by physical keys."""

import contextlib
import os
import subprocess

import psutil

_RUNS = {
    9: "escape",
    22: "backspace tab q w e r t y u i o p",
    36: "enter ctrl a s d f g h j k l",
    50: "shift backslash z x c v b n m",
    64: "alt space caps_lock f1 f2 f3 f4 f5 f6 f7 f8 f9 f10",
    110: "home up pageup left right end down pagedown insert delete",
}
"""Keys with consecutive X key codes, by the first code."""
_CODES = {key: first + n for first, run in _RUNS.items() for n, key in enumerate(run.split())}
_MOVED = {
    "us": {"question_mark": "50+61"},
    "de": {"question_mark": "50+20", "y": 52, "z": 29, "ü": 34, "ß": 20, "at": "108+24"},
    "ru": {"question_mark": "50+16", "ф": 38, "Ж": "50+47"},
}


@contextlib.contextmanager
def running(command, **options):
    """At the end, it is killed with its descendants."""
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **options)
    try:
        yield process
    finally:
        family = psutil.Process(process.pid).children(recursive=True)
        process.terminate()
        for child in family:
            with contextlib.suppress(psutil.NoSuchProcess):
                child.kill()
        process.communicate()


class Desktop:
    def __init__(self, env):
        self.env, self._layout = env, "us"

    def use_layout(self, layout):
        # The test keyboard takes a layout only once it has been used.
        self.press("shift")
        self._run("setxkbmap", "-layout", "ru,us" if layout == "ru" else layout)
        self._layout = layout

    def press(self, key):
        """By peon's name for it."""
        codes = _CODES | _MOVED[self._layout]
        names = ["shift", key.lower()] if key.isupper() and key not in codes else key.split("+")
        # xdotool would take a lone digit for that digit's key.
        self._run("xdotool", "key", "+".join(f"{codes[name]:0>2}" for name in names))

    def _run(self, *command):
        subprocess.run(command, env=self.env, check=True)


@contextlib.contextmanager
def open_desktop(home):
    server = ["Xvfb", "-displayfd", "1", "-noreset", "-nolisten", "tcp", "+extension", "GLX"]
    with running(server, stdout=subprocess.PIPE, text=True) as xvfb:
        env = {
            "DISPLAY": f":{int(xvfb.stdout.readline())}",
            "HOME": str(home),
            "XDG_RUNTIME_DIR": str(home),
            "PATH": os.environ["PATH"],
            "LANG": "C.UTF-8",
            "LIBGL_ALWAYS_SOFTWARE": "1",
            "NO_AT_BRIDGE": "1",
        }
        with running(["openbox"], env=env):
            yield Desktop(env)
