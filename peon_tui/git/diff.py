"""Kept until the screen uses the API."""

from peon_tui.domain.diff import *  # noqa: F403
