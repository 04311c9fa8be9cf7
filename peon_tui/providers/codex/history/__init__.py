"""Reads the conversations that the user has had in Codex's own app."""
