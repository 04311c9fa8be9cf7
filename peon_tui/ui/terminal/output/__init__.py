"""Draws frames on the terminal, sending only what changed.

`cells` turns Textual's strips into cells, `canvas` knows which cells the terminal shows and which
it should, `encoder` spells the difference, and `frames` takes the frames from Textual.
"""
