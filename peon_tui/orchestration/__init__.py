"""The engine, and all that reacts to it."""
