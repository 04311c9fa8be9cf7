"""The action table's keys after the user's rebinding, and how keys are written for people."""

import re
import string
from collections.abc import Iterable, Mapping

from textual.keys import Keys, key_to_character

from peon_tui.config import Config, ConfigError, suggestion
from peon_tui.ui.actions.table import ACTIONS, TOPIC_OF, Action
from peon_tui.ui.terminal.layouts import shortcut_letter
from peon_tui.ui.terminal.limits import KeyLimit

_MODIFIERS = {"alt", "ctrl", "meta", "shift", "super"}
_NAMED_KEYS = sorted({key.value for key in Keys if key.value.isalnum()})
_SENT_AS = {"ctrl+i": "tab", "ctrl+m": "enter", "ctrl+h": "backspace"}
# Textual gives keys these names, but cannot turn them back into characters.
_MARKS = {"at": "@", "backslash": "\\", "minus": "-", "plus": "+", "slash": "/", "underscore": "_"}
_SPELLINGS = {"escape": "Esc", "pageup": "PageUp", "pagedown": "PageDown"}


class Keymap:
    def __init__(
        self, keys: Mapping[str, tuple[str, ...]], limits: Iterable[KeyLimit] = ()
    ) -> None:
        self.keys = keys
        """By action id."""
        self.limits = tuple(limits)
        self._undelivered = {key for limit in self.limits for key in limit.keys}
        self._actions = {
            key: ACTIONS[name] for name in keys if not TOPIC_OF[name].local for key in keys[name]
        }

    @classmethod
    def of(cls, config: Config, limits: Iterable[KeyLimit] = ()) -> "Keymap":
        """Apply the user's bindings. An unknown name or a clash raises `ConfigError`."""

        def mistake(name: str, complaint: object) -> ConfigError:
            return ConfigError(f"{config.paths.config_file}: keys.{name} {complaint}")

        keys = dict(cls.default(config.keymap).keys)
        for name, text in config.keys.items():
            if name not in ACTIONS:
                raise mistake(name, f"is not an action. {suggestion(name, ACTIONS)}")
            try:
                keys[name] = tuple(_checked(key, name) for key in _split(text))
            except ValueError as error:
                raise mistake(name, error) from error
        chosen = {key for name in config.keys for key in keys[name]}
        for name, action in ACTIONS.items():
            if action.spare in chosen and name not in config.keys:
                keys[name] = tuple(key for key in keys[name] if key != action.spare)
        for name in config.keys:
            for other, taken in keys.items():
                if _compete(name, other) and (shared := set(keys[name]) & set(taken)):
                    remedy = f'Give {other} another key, or none with {other} = "".'
                    raise mistake(name, f"takes {min(shared)}, which {other} has. {remedy}")
        return cls(keys, limits)

    @classmethod
    def default(cls, style: str = "default") -> "Keymap":
        def keys(action: Action) -> str:
            usual = (action.readline if style == "readline" else None) or action.keys
            return f"{usual},{action.spare}"

        return cls({name: _split(keys(action)) for name, action in ACTIONS.items()})

    def action_for(self, key: str) -> Action | None:
        """Find the key's action, among those that work throughout the window."""
        return self._actions.get(key)

    def label(self, action_id: str) -> str:
        """Say briefly how to run an action: `^n`, or `/rename` if no key arrives."""
        if not (keys := self._named_keys(action_id)):
            return f"/{ACTIONS[action_id].command}"
        return re.sub(r"^ctrl\+(?=.$)", "^", _spelt(keys[0]).lower())

    def spelt(self, action_id: str) -> str:
        """Spell out all of an action's keys that arrive: `Ctrl+J, Shift+Enter`."""
        return ", ".join(map(_spelt, self._named_keys(action_id)))

    def undelivered(self) -> dict[str, list[tuple[str, str]]]:
        """List, by cause, each bound key that will not arrive and what to use instead."""
        lost: dict[str, list[tuple[str, str]]] = {}
        for limit in self.limits:
            for name, keys in self.keys.items():
                instead = self.spelt(name) or f"/{ACTIONS[name].command}"
                for key in sorted(limit.keys.intersection(keys) - {ACTIONS[name].spare}):
                    lost.setdefault(limit.cause, []).append((_spelt(key), instead))
        return lost

    def _named_keys(self, action_id: str) -> list[str]:
        arriving = [key for key in self.keys[action_id] if key not in self._undelivered]
        return [key for key in arriving if key != ACTIONS[action_id].spare] or arriving


def _split(text: str) -> tuple[str, ...]:
    """Split a list of keys. A lone letter keeps its case, which is how Shift is reported."""
    return tuple(key.lower() if key[1:] else key for key in text.replace(",", " ").split())


def _compete(one: str, other: str) -> bool:
    """Say whether two actions need different keys. Those of two widgets may share one."""
    topics = TOPIC_OF[one], TOPIC_OF[other]
    return one != other and (topics[0] is topics[1] or not all(topic.local for topic in topics))


def _checked(key: str, action_id: str) -> str:
    """Return the key as Textual reports it, or raise `ValueError` with the reason."""
    if key in _split(ACTIONS[action_id].keys):
        return key
    *modifiers, base = key.split("+")
    types_text = (_character(base) or "\0").isprintable() and base not in string.punctuation
    if not (_MODIFIERS.issuperset(modifiers) and (types_text or base in _NAMED_KEYS)):
        examples = '"f2", "ctrl+b", "alt+up" or "ctrl+backslash"'
        raise ValueError(f'cannot be "{key}", which is not a key. Write keys like {examples}.')
    if types_text and set(modifiers) <= {"shift"} and not TOPIC_OF[action_id].away_from_composer:
        raise ValueError(f'cannot be "{key}", which types text. Add ctrl or alt.')
    if key in _SENT_AS:
        raise ValueError(f'cannot be "{key}", which terminals send as {_SENT_AS[key]}.')
    return "+".join([*sorted(modifiers), shortcut_letter(base) if modifiers else base])


def _character(name: str) -> str:
    return _MARKS.get(name) or key_to_character(name) or ""


def _spelt(key: str) -> str:
    def word(name: str) -> str:
        character = _character(name)
        visible = character.isprintable() and character.strip()
        return _SPELLINGS.get(name) or (visible or name).capitalize()

    if not key[1:]:
        return key
    return "+".join(map(word, key.split("+")))
