"""The user's own programs: the clipboard and the editor."""
