"""Reading pictures that each hold one field."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, get_args

import numpy as np

from bukva.alphabet import Alphabet
from bukva.arrays import Bytes
from bukva.decode.grammar import Grammar
from bukva.errors import UsageError
from bukva.imaging.strip import to_height
from bukva.messages import Message
from bukva.model.model import Model
from bukva.recognise.fields import Place, read_places
from bukva.recognise.recogniser import Recogniser
from bukva.regions.region import Region
from bukva.results import Reading

if TYPE_CHECKING:
    from bukva.forms.template import Field


class CutOuts:
    """Reads them as free text, or as a type of field."""

    def __init__(self, model: Model, alphabet: Alphabet, min_confidence: float | None) -> None:
        self.recogniser, self.alphabet = Recogniser(model, min_confidence), alphabet
        self._grammars: dict[str | None, Grammar] = {}

    def grammar(self, type: str | None) -> Grammar:
        if type not in self._grammars:
            self._grammars[type] = self._typed(type) if type else self.recogniser.grammar(self.alphabet)
        return self._grammars[type]

    def read(self, crops: Sequence[Bytes], type: str | None = None) -> list[Reading]:
        places = [Place(Region.whole(dark_on_light(crop)), self.grammar(type)) for crop in crops]
        readings = []
        for one in read_places(self.recogniser, places):
            characters = tuple(character for character in one.characters if character.text != " ")
            readings.append(Reading(one.value, one.confidence, bool(one.reason), characters, layout="line"))
        return readings

    def _typed(self, type: str) -> Grammar:
        from bukva.forms.grammars import grammar_of

        return grammar_of(field_of(type), self.recogniser, self.alphabet)


def field_of(type: str) -> "Field":
    """A field of that type with no place and no rules."""
    from bukva.forms.template import Field, Kind

    fields = (Field(kind, kind, ((0, 0, 1, 1),), free=True) for kind in get_args(Kind))
    written: dict[str, Field] = {field.type: field for field in fields if field.is_written}
    if type.lower() not in written:
        raise UsageError(Message("lines.bad_type", known=", ".join(written), given=type))
    return written[type.lower()]


def dark_on_light(crop: Bytes) -> Bytes:
    """Strokes stand out from the paper on one side only."""
    small = to_height(crop)[4:-4]
    darkest, paper, lightest = np.partition(small, (k := [2, small.size // 2, small.size - 3]), axis=None)[
        k
    ].tolist()
    return ~crop if lightest - paper > 2 * (paper - darkest) + 25 else crop
