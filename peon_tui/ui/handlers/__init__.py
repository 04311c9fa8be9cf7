"""What the actions do: a module for each topic of `actions.table`, a function for each action.

A handler is `async def ID(ctx, argument)`, where the argument is the text after its slash
command. It may open dialogs, and a `PeonError` that it raises is shown to the user.
"""
