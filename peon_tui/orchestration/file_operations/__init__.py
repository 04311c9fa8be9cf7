"""The one way to change the user's files, so that a change finishes or never happened.

A use-case takes a *hold* on the checkouts, plans an *operation* as a list of *steps*, and runs it.
The plan is in the journal before the first step. Whoever next touches one of those checkouts
finishes an operation that was left halfway, or rolls it back.
"""
