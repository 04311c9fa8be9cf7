"""What a check runs on, and what peon keeps up to date about the files between turns."""
