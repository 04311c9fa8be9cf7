"""Presses the documented keys in real terminals, under Xvfb: `make test-terminals`."""
