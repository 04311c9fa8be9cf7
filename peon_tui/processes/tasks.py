"""Kept until the screen uses the API."""

from peon_tui.tasks import Tasks as Tasks
