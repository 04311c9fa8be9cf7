"""Keeps toasts short."""

MOST_LINES, MOST_CHARACTERS = 5, 400


def shortened(message: str) -> str:
    """Cut a long message, such as a hook's report, and say where the rest is."""
    start = "\n".join(message.strip().split("\n")[:MOST_LINES])[:MOST_CHARACTERS]
    return message if start == message.strip() else f"{start}…\n/messages shows all of it."
