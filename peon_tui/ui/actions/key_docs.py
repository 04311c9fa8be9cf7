"""Writes docs/keys.md from the action table: `python -m peon_tui.ui.actions.key_docs`."""

from peon_tui.ui.actions.keymap import Keymap
from peon_tui.ui.actions.table import ACTIONS, TOPICS

INTRODUCTION = """\
# Keys and commands

<!-- Made from peon_tui/ui/actions/table.py by `make docs`. -->

To find an action, press Ctrl+P and type a word of it. Every action also has a slash command.
F1 shows these tables with [your own keys](#changing-keys).
Some terminals [keep keys for themselves](terminals.md).
"""

REBINDING = """\
## Changing keys

Name an action under `[keys]` in `~/.config/peon/config.toml`. peon refuses to start, and says why,
if a name or key is misspelt or two actions share a key.

```toml
mouse = false                # leave the mouse to the terminal

[keys]
new_thread = "f2"
rename = "f12,alt+e"         # several keys
toggle_sidebar = ""          # no key
```

`keymap = "readline"` leaves Ctrl+F, B, N, P and T to the composer, and moves these actions:
"""


def _table(heads: list[str], rows: list[list[str]]) -> str:
    return "".join(f"| {' | '.join(row)} |\n" for row in [heads, ["---"] * len(heads), *rows])


def key_docs() -> str:
    usual, readline = Keymap.default(), Keymap.default("readline")
    parts = [INTRODUCTION]
    for topic in TOPICS:
        rows = [[usual.spelt(a.id), a.title, f"`{a.usage}`", f"`{a.id}`"] for a in topic.actions]
        parts += [f"## {topic.title}\n", _table(["Key", "Action", "Command", "Name"], rows)]
    moved = [[readline.spelt(a.id), a.title] for a in ACTIONS.values() if a.readline]
    return "\n".join([*parts, REBINDING, _table(["Key", "Action"], moved)])


if __name__ == "__main__":
    print(key_docs(), end="")
