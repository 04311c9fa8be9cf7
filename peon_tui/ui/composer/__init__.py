"""The field in which prompts are written, with its completion, history and sending."""
