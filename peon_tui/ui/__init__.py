"""The Textual app. It shows views of the log and sends commands; it holds no state of record."""
