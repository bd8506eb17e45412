"""Claude Code. Any release may change what this relies on, so run `nox -s tests` after moving the pin.

Other packages allow for these habits of it:

- It starts tools before a reply has ended. A reply is thus dated from its first tool call, and a replay can hold back
  a reply's end until a task is over.
- It puts the notice of a task's end into whichever request it builds next, so a replay keeps the recorded order.
- It offers no tools in a side call, which is how the gateway knows that one is no turn.
- Its default model depends on the kind of credential, so the dummy is of the same kind as the user's.
- In a temp folder inside a git repository, it shows the model that repository's log and reads its local settings.
- `claude setup-token` prints nothing without a terminal, so `login` gives it a pseudo-terminal.
"""
