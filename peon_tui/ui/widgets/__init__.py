"""General widgets that the parts of the screen are built from."""
