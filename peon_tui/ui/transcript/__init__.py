"""The transcript, which draws a thread at a cost that follows what is visible.

`pages` holds the entries near the screen, `messages` and `tool_calls` turn each into parts, and
`outline` puts those in order. A part is a sequence of blocks, each cheap to lay out by itself.
`viewport` walks the blocks on screen, `reader` holds the user's state, and `view` is the widget.
"""
