"""What a window knows of the threads. All of it is a copy of what is stored."""
