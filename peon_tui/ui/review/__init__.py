"""The screens for what an agent did to files: the diff, and the previews of undoing and landing."""
