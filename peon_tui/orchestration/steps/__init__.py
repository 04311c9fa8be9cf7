"""The work that comes before and after every turn. Each step is a `TurnStep`."""
