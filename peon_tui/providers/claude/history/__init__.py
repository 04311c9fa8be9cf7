"""Reads the conversations that the user has had in Claude Code's own app."""
