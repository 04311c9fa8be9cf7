"""The frames in which an agent's output is passed on and stored."""

FRAME_SECONDS = 1 / 30


def next_frame(after: float) -> float:
    """Give the start of the next frame. All share these times, so their waits do not add up."""
    return (after // FRAME_SECONDS + 1) * FRAME_SECONDS
