"""Confines a program with `srt`: bubblewrap on Linux, and Seatbelt on macOS."""
