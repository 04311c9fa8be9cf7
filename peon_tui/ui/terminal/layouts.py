"""Finds the Latin letter that shares a key with a Cyrillic, Greek or Hebrew one.

Shortcuts are named by Latin letters, and most terminals report only the letter of the layout.
"""

_ROWS = {
    "йцукенгшщзхъфывапролджэячсмитьбюіїєў": "qwertyuiop[]asdfghjkl;'zxcvbnm,.s]'o",
    "ςερτυθιοπασδφγηξκλζχψωβνμ": "wertyuiopasdfghjklzxcvbnm",
    "קראטוןםפשדגכעיחלךזסבהנמצ": "ertyuiopasdfghjklzxcvbnm",
}
_LATIN = {own: latin for row, keys in _ROWS.items() for own, latin in zip(row, keys, strict=True)}
_END_OF_LATIN = "\u0250"


def shortcut_letter(letter: str, base: str = "") -> str:
    """Name a key for a shortcut. `base` is its letter on a US keyboard, if the terminal says.

    A Latin layout keeps its own letters: Ctrl+Z on a German keyboard is not Ctrl+Y.
    """
    if letter < _END_OF_LATIN:
        return letter
    return base or _LATIN.get(letter, letter)
