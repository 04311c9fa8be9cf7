"""Damaged copies of a recording, as a buggy or a newer agent might send it.

The same ones come every time. With FUZZ_SECONDS=N, each test draws new ones for that long, and
prints the seed of the last, which FUZZ_SEED repeats.
"""

import itertools
import json
import os
import random
import time

ODDITIES = [
    None,
    True,
    0,
    -1,
    1.5,
    10**30,
    "",
    "unheard-of",
    "\0\x1b[2J",
    [],
    [None],
    {},
    {"a": []},
]


def mutants(frames, count=200):
    seconds = float(os.environ.get("FUZZ_SECONDS", 0))
    if "FUZZ_SEED" in os.environ:
        seeds = [int(os.environ["FUZZ_SEED"])]
    elif seconds:
        deadline = time.monotonic() + seconds
        fresh = itertools.count(random.randrange(10**12))
        seeds = itertools.takewhile(lambda _: time.monotonic() < deadline, fresh)
    else:
        seeds = range(count)
    text, seed = json.dumps(frames), None
    try:
        for seed in seeds:
            yield _damaged(json.loads(text), random.Random(seed))
    finally:
        print(f"FUZZ_SEED={seed}")


def _damaged(frames, rng):
    for _ in range(rng.randint(1, 5)):
        index = rng.randrange(len(frames))
        match rng.randrange(8):
            case 0 if len(frames) > 1:
                del frames[index]
            case 1:
                frames.insert(rng.randrange(len(frames)), json.loads(json.dumps(frames[index])))
            case 2:
                frames.insert(rng.randrange(len(frames)), frames.pop(index))
            case _ if places := list(_places(frames[index])):
                _damage(*rng.choice(places), rng)
    return frames


def _damage(holder, key, rng):
    oddity = json.loads(json.dumps(rng.choice(ODDITIES)))
    match rng.randrange(4):
        case 0:
            del holder[key]
        case 1 if isinstance(holder, dict):
            holder["newField"] = oddity
        case _:
            holder[key] = oddity


def _places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from _places(value[key])
