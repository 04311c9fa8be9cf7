"""Lays Markdown out a block at a time, so that a reply of any size can stream."""
