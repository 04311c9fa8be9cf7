"""Turns Claude Code's frames into provider events. No I/O happens here."""
