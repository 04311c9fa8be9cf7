"""All that is under a transcript: the queue, a command's output, a request and the composer."""
