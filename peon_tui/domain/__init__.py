"""Commands, events, state and the rules by which they change. No I/O happens here."""
