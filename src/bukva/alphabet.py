"""The characters that bukva knows, and what an `alphabet` argument means."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from bukva.errors import UsageError
from bukva.messages import Message

LETTERS = "АБВГДЕЁЖЗИЙКЛМНОПРСТУФХЦЧШЩЪЫЬЭЮЯ"
LATIN = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
LATIN_ONLY = "DFGIJLNQRSUVWZ"  # these have no Russian twin
DIGITS = "0123456789"
MARKS = ".,-"
TWINS = (("О", "0"), ("З", "3"), ("Ч", "4"))  # a letter and a digit that only context tells apart
# Small Latin letters, and the small Russian letters that are written the same way.
SMALL_TWINS = dict(zip("abegkmnpuxy", "аьедктприху", strict=True))

Alphabet = str | Sequence[str] | None

_NAMED = {"letters": LETTERS, "latin": LATIN, "digits": DIGITS}
_LOOK_ALIKES = str.maketrans("ABEËKMHOPCTYX", "АВЕЁКМНОРСТУХ")
_LATIN_TWINS = {russian: latin for latin, russian in _LOOK_ALIKES.items() if chr(latin) in LATIN}


def to_cyrillic(text: str) -> str:
    """`text` with each Latin look-alike capital replaced by the Cyrillic letter."""
    return text.translate(_LOOK_ALIKES)


def to_latin(text: str) -> str:
    """`text` with each Cyrillic capital that has a Latin twin replaced by that."""
    return text.translate(_LATIN_TWINS)


def in_one_script(typed: Iterable[str]) -> dict[str, str]:
    """The capital that each of these characters stands for, when people type them as one set.

    Latin look-alikes are the Cyrillic letters, unless the set has a letter that only Latin has.
    """
    capitals = {one: one.upper() if len(one) == len(one.upper()) == 1 else one for one in typed}
    if set(capitals.values()).isdisjoint(LATIN_ONLY):
        return {one: to_cyrillic(capital) if len(one) == 1 else one for one, capital in capitals.items()}
    return capitals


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

    `letters`, `latin` and `digits` take those that exist; a character named outright must exist. With
    `cyrillic`, characters are taken `in_one_script`, and no alphabet means all labels but Latin twins.
    """
    known = {composed(label): label for label in labels}
    if alphabet is None:
        return tuple(label for label in labels if not (cyrillic and _is_latin_twin(label, known)))
    parts = _parts(alphabet)
    capitals = in_one_script(characters(alphabet)) if cyrillic else {}

    def label_of(typed: str) -> str | None:
        capital = capitals.get(typed, typed)
        spellings = [capital, typed] if _is_latin_twin(typed, known) else [typed, capital]
        spellings += [to_cyrillic(capital)] if cyrillic else []
        return next((known[spelling] for spelling in spellings if spelling in known), None)

    chosen: set[str] = set()
    for part in parts:
        if len(part) > 1 and part in known:
            chosen.add(known[part])
        elif part.lower() in _NAMED:
            chosen.update(known[character] for character in _NAMED[part.lower()] if character in known)
        else:
            for typed in (part,) if part in known else characters(part):
                if (label := label_of(typed)) is None:
                    raise UsageError(Message("alphabet.lacks", alphabet=part, character=typed, owner=owner))
                chosen.add(label)
    if not chosen:
        raise UsageError(Message("alphabet.has_none", alphabet=" ".join(parts), owner=owner))
    return tuple(label for label in labels if label in chosen)


def _is_latin_twin(label: str, known: Mapping[str, str]) -> bool:
    return len(label) == 1 and to_cyrillic(label) != label and to_cyrillic(label) in known
