"""Turns text into rows of the screen: wrapping, colours, syntax, Markdown and diffs."""
