"""Child processes that can never outlive peon unwatched."""
