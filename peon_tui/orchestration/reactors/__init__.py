"""The reactors, which act on a thread's committed events in the process that owns it."""
