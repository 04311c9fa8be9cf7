"""The rules: which events a command gives, and how events add up to a thread."""
