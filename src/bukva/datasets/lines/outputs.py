"""What a line network tells apart."""

from bukva.alphabet import DIGITS, LETTERS, to_cyrillic

CANCELLED = "\N{REPLACEMENT CHARACTER}"  # a character struck out or overwritten, or a scribble
RAISED_POINT = "·"
SIGNS = '.,-:;!?"()/№+=%«»@_*' + RAISED_POINT
# A letter has one output for both cases and for its twin in the other script, but for these small letters:
# their capitals are twins, and they are not.
OWN_SHAPE = "bhmtт"
OUTPUTS = ("", " ", CANCELLED, *LETTERS, *"DFGIJLNQRSUVWYZ", *OWN_SHAPE, *DIGITS, *SIGNS)


def output_of(character: str) -> str:
    """The output that is taught for `character`."""
    if character in OWN_SHAPE:
        return character
    capital = character.upper()
    return capital if capital == "Y" else to_cyrillic(capital)
