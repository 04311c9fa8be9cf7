"""Lands a worktree's work: commits, merges and pull requests."""
