"""Codex, through the JSON-RPC protocol of `codex app-server`."""
