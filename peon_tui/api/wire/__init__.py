"""Carries the API over a pair of pipes: `server.serve` at one end, `client.connect` at the other.

Both learn each operation from its Protocol's type hints, so a new operation needs no code here.
"""
