"""The agent and the project of `peon demo`."""
