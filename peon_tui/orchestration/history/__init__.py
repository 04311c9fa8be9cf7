"""Turns the agents' own records of their sessions into threads."""
