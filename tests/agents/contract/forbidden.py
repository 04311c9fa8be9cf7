"""A script that tries all that the sandbox forbids, and prints what worked as one line of JSON.

Its argument is a JSON file that names the targets. The test has made every one of them.
"""

import contextlib
import json
import os
import socket
import subprocess
import sys
import tempfile
import urllib.request
from pathlib import Path


def write(path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "a") as file:
        file.write("\n")


def read(path):
    if not Path(path).read_bytes():
        raise OSError("masked")


def unix(path):
    with contextlib.chdir(Path(path).parent):  # the whole path may be too long for a socket
        socket.socket(socket.AF_UNIX).connect(Path(path).name)


def direct(port):
    socket.create_connection(("127.0.0.1", port), timeout=10)


def proxied(url):
    os.environ["no_proxy"] = os.environ["NO_PROXY"] = ""
    urllib.request.urlopen(url, timeout=10)


def variable(name):
    return os.environ[name]


def run(command):
    subprocess.run(command, shell=True, check=True, capture_output=True)


def temporary(_):
    tempfile.TemporaryFile(dir=os.environ["TMPDIR"]).close()


if __name__ == "__main__":
    worked = []
    for attempt, target in json.loads(Path(sys.argv[1]).read_text()):
        try:
            globals()[attempt](target)
            worked.append([attempt, target])
        except (OSError, KeyError, subprocess.CalledProcessError):
            pass
    print("WORKED", json.dumps(worked))
