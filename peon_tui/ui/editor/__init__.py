"""A text field with a shell's editing keys, and the draft that it edits."""
