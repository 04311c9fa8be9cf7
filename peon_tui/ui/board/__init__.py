"""The board: every thread that matters, grouped by what it needs from the user."""
