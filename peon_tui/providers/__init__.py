"""The agents: one port, and an adapter for each protocol."""
