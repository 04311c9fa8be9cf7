"""General widgets, which several parts of the screen use."""
