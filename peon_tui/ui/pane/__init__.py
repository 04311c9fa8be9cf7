"""The part of the window that shows one thread, and the grid of up to four such parts."""
