"""Starts child processes, and ends them if peon dies."""
