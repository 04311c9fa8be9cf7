"""Carries out loops: the process that runs each one, and the work of its steps."""
