"""The table of actions, and the keys that are bound to them."""
