"""Talks to GitHub about pull requests, always through the user's own `gh`."""
