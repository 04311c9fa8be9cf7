"""Turns a private git directory into one that peon 0.1.0 wrote."""

import json

from peon_tui.git.checkpoints.history import THREAD_REFS

EMPTY_TREE = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"


async def as_released(objects, *emptied, damaged=True):
    """`emptied` are ends of ref names, such as `turn-1/after`, that git 2.40 left with no files."""
    git = objects.git
    listing = await git.text("for-each-ref", "--format=%(refname) %(contents:subject)", THREAD_REFS)
    for ref, message in (line.split(" ", 1) for line in listing.splitlines()):
        step, (folder, side) = json.loads(message), ref.rsplit("/", 1)
        del step["follows"], step["doubts"]
        for name in filter(step.get, ("before", "after")):
            for newer in ("umask", "permissions", "proven"):
                del step[name][newer]
            if f"{folder}/{name}".endswith(emptied):
                step[name]["tree"] = EMPTY_TREE
        changes = await objects.changes(step["before"]["tree"], step[side]["tree"])
        step["changes"] = [
            vars(c) | {k: e and [e.mode, e.blob] for k, e in (("old", c.old), ("new", c.new))}
            for c in changes
        ]
        commit = await git.text("commit-tree", step[side]["tree"], stdin=json.dumps(step).encode())
        await git.run("update-ref", ref, commit)
    config = objects.directory / "config"
    config.write_text(config.read_text().replace("[index]\n", "[index]\n    skipHash = true\n"))
    if damaged:
        (objects.directory / f"sharedindex.{'0' * 40}").touch()
