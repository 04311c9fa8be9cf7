"""The steps that operations are made of. They are stored in the journal, so they are plain data.

Most steps go forward: after a crash, `apply` runs again and reaches the same end. A step that runs
the user's hooks cannot be repeated unasked, so it `rolls_back`, and comes first in its operation.
"""
