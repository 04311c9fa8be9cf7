"""The transcript: a thread, drawn at a cost that follows what is visible.

`pages` holds the entries near the reader, `messages` and `calls` turn each into parts, and
`outline` strings those together. A part is a sequence of blocks, each cheap to lay out by itself.
`viewport` walks just the blocks on screen, `painter` colours their rows, and `view` is the widget.
"""
