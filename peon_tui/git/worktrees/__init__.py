"""A thread's worktree: making it, setting it up, following a move and removing it."""
