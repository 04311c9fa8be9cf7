"""The terminal: its modes, what its bytes mean, and which keys it keeps for itself."""
