"""Which notices about other hosts' threads have been sent, by any window."""

import contextlib
import fcntl
from pathlib import Path

KEPT = 1_000


def claim_notice(store_folder: Path, key: str) -> bool:
    """Record a notice by a key of one word, and say whether it is new."""
    # On a full disk, the user gets a notice too many.
    with contextlib.suppress(OSError), (store_folder / "sent-notices").open("a+") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        file.seek(0)
        if key in (keys := file.read().split()):
            return False
        file.truncate(0)
        file.write("\n".join([*keys[-KEPT:], key]))
    return True
