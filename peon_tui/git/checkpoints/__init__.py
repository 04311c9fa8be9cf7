"""Checkpoints: a project's files around each turn, kept in a private git directory."""
