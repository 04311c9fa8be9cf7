"""Runs a command behind a slow link: `delay.py SECONDS_EACH_WAY COUNT_FILE COMMAND...`.

The file gets what the command has sent, compressed as by `ssh -C`.
"""

import os
import queue
import subprocess
import sys
import threading
import time
import zlib


def carry(source, target, delay, count=lambda data: None):
    held = queue.Queue()

    def take():
        while data := os.read(source.fileno(), 1 << 16):
            count(data)
            held.put((time.monotonic() + delay, data))
        held.put(None)

    threading.Thread(target=take, daemon=True).start()
    for due, data in iter(held.get, None):
        time.sleep(max(0, due - time.monotonic()))
        target.write(data)
        target.flush()
    target.close()


def main(delay, count_file, *command):
    # Another machine would not take turns with the window. Hosts that share a clock also commit
    # at the same instant, and would fill every processor for half of each frame.
    if hasattr(os, "sched_setaffinity") and len(cores := sorted(os.sched_getaffinity(0))) > 1:
        os.sched_setaffinity(0, cores[1:])
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    packer = zlib.compressobj()
    with open(count_file, "ab", buffering=0) as sent:

        def count(data):
            sent.write(packer.compress(data) + packer.flush(zlib.Z_PARTIAL_FLUSH))

        up = [sys.stdin.buffer, server.stdin, float(delay)]
        threading.Thread(target=carry, args=up, daemon=True).start()
        carry(server.stdout, sys.stdout.buffer, float(delay), count)


if __name__ == "__main__":
    main(*sys.argv[1:])
