"""Typing in the wrong script: letters that look alike, and the other keyboard layout."""

import re

from bukva.alphabet import to_cyrillic

_ENGLISH_KEYS = "QWERTYUIOP[]ASDFGHJKL;'ZXCVBNM,.`"
_RUSSIAN_KEYS = "ЙЦУКЕНГШЩЗХЪФЫВАПРОЛДЖЭЯЧСМИТЬБЮЁ"
_TO_RUSSIAN = str.maketrans(_ENGLISH_KEYS + '{}:"<>~', _RUSSIAN_KEYS + "ХЪЖЭБЮЁ")
_TO_ENGLISH = str.maketrans(_RUSSIAN_KEYS + '"', _ENGLISH_KEYS + "@")
_TO_LATIN = {ord(to_cyrillic(letter)): letter for letter in _ENGLISH_KEYS if to_cyrillic(letter) != letter}
# Commonest first. A letter's place stands in for how surprising it is.
_ENGLISH_ORDER, _RUSSIAN_ORDER = "ETAOINSHRDLCUMWFGYPBVKJXQZ", "ОЕАИНТСРВЛКМДПУЯЫЬГЗБЧЙХЖШЮЦЩЭФЪЁ"
SLIP_LETTERS = 4  # fewer letters say too little of their language
SLIP_MARGIN = 2  # places a letter by which the Russian must be the commoner

LATIN, CYRILLIC = re.compile("[A-Z]"), re.compile("[Ѐ-ӿ]")
_WORD = re.compile(r"[^\W_]+")


def to_latin(text: str) -> str:
    """`text` with each Cyrillic look-alike capital replaced by the Latin letter."""
    return text.translate(_TO_LATIN)


def on_russian_layout(text: str) -> str:
    """What the keys that typed these capitals give with the Russian layout on."""
    return text.translate(_TO_RUSSIAN)


def on_english_layout(text: str) -> str:
    return text.translate(_TO_ENGLISH)


def seems_russian(text: str) -> bool:
    """Whether the Latin capitals of `text` are more like Russian typed with the English layout on."""
    letters = LATIN.findall(text)
    gain = sum(_ENGLISH_ORDER.index(key) - _RUSSIAN_ORDER.index(on_russian_layout(key)) for key in letters)
    return len(letters) >= SLIP_LETTERS and gain >= SLIP_MARGIN * len(letters)


def in_one_script(text: str) -> str | None:
    """`text` with look-alikes in the script of their word, or None if a word has letters of both.

    A word of look-alikes only is Cyrillic, unless it was typed in Latin beside a word that must be Latin.
    """
    has_latin = bool(LATIN.search(to_cyrillic(text)))

    def settled(match: re.Match[str]) -> str:
        cyrillic = to_cyrillic(word := match[0])
        if LATIN.search(cyrillic):
            return to_latin(word)
        return word if has_latin and not CYRILLIC.search(word) else cyrillic

    text = _WORD.sub(settled, text)
    return None if any(LATIN.search(word) and CYRILLIC.search(word) for word in _WORD.findall(text)) else text
