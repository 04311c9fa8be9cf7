"""The use-cases, a module each: what a user can ask peon to do."""
