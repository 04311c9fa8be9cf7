"""The commands, a module each. A module's `run(args, config)` gives the exit status."""
