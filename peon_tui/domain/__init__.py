"""What peon knows, and the rules by which it changes. No I/O happens here."""
