"""The input area under a transcript. `area.InputArea` is the whole of it."""
