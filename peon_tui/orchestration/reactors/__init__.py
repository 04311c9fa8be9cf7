"""What happens, in the process that owns a thread, when its events are committed."""
