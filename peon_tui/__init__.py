"""Run coding agents in many threads, in one terminal."""

__version__ = "0.2.0.dev0"
