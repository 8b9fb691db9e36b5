"""The characters that bukva knows, and what an `alphabet` argument means."""

import unicodedata
from collections.abc import Sequence

from bukva.errors import UsageError

LETTERS = "АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ"
DIGITS = "0123456789"
MARKS = ".,-"
TWINS = (("О", "0"), ("З", "3"), ("Ч", "4"))  # a letter and a digit that only context tells apart

Alphabet = str | Sequence[str] | None

_NAMED = {"letters": LETTERS, "digits": DIGITS}
_LOOK_ALIKES = str.maketrans("ABEËKMHOPCTYX", "АВЕЁКМНОРСТУХ")


def to_cyrillic(text: str) -> str:
    """`text` with each Latin look-alike capital replaced by the Cyrillic letter."""
    return text.translate(_LOOK_ALIKES)


def composed(text: str) -> str:
    """`text` with Ё and Й as single code points: macOS spells them with two in file names."""
    return unicodedata.normalize("NFC", text)


def _parts(alphabet: Alphabet) -> list[str]:
    return [composed(str(part)) for part in ([alphabet] if isinstance(alphabet, str) else alphabet or ())]


def characters(alphabet: Alphabet) -> tuple[str, ...]:
    """The characters that `alphabet` spells out, in its own order."""
    spelt = "".join(_NAMED.get(part.lower(), part) for part in _parts(alphabet))
    return tuple(dict.fromkeys(spelt.replace(" ", "")))


def select(alphabet: Alphabet, labels: Sequence[str], owner: str, *, cyrillic: bool) -> tuple[str, ...]:
    """The `labels` that `alphabet` asks for, in their own order.

    `letters` and `digits` take those that exist; a character named outright must exist. With `cyrillic`,
    lower case and Latin look-alikes stand for the Cyrillic capital.
    """
    if alphabet is None:
        return tuple(labels)
    known = {composed(label): label for label in labels}
    chosen: set[str] = set()
    for part in _parts(alphabet):
        if part in known:
            chosen.add(known[part])
        elif part.lower() in _NAMED:
            chosen.update(known[character] for character in _NAMED[part.lower()] if character in known)
        else:
            for typed in characters(part):
                character = to_cyrillic(typed.upper()) if cyrillic and typed not in known else typed
                if character not in known:
                    raise UsageError(f"the alphabet {part!r} has {typed!r}, which {owner} lacks")
                chosen.add(known[character])
    if not chosen:
        raise UsageError(f"{owner} has no character of the alphabet {alphabet!r}")
    return tuple(label for label in labels if label in chosen)
