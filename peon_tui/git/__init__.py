"""Everything that peon does with git: checkpoints, diffs, undo, worktrees and landing.

Nothing here knows about the log or the screen, and nothing blocks the event loop. Every failure
or refusal is a `FolderError`, whose message is written for the user.
"""
