"""What a line or field may say, and how the outputs of a lattice count towards that."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from bukva.alphabet import TWINS, to_cyrillic
from bukva.arrays import Floats, Ints
from bukva.datasets.lines.outputs import CANCELLED
from bukva.decode.beam import CYRILLIC, DIGIT, FOREIGN, LATIN, NOTHING, SIGN, SPACE
from bukva.decode.language import CODES, NAMES, SLIP

_OUTSIDER = 0.02  # how likely a character is where it is not allowed, against where it is
_STRAY_SIGN = 0.2  # the same for a sign, which people do add; it is a little likelier to be dropped
_TWIN = 0.08  # of a letter's score goes to the digit that is written alike, and back
_GAP = 1.4  # texts have more spaces than the simulator's short lines do
_CANCELLED = 0.3  # and people cancel less often than its hands do
_NEAR = 0.3  # of an outsider's score goes to the allowed character that may have its shape
_NEAR_SHAPES = re.findall("..", "UИNПmТGДbЬYУWШRЧ" + "I1L1/1!1S5Z2Б6" + "ЬBИUПNтMДGУY1I")  # pairs of them
_SPARE = 0xF0000  # the first code point of a plane for private use
_ALIKE = {one: other for pair in TWINS for one, other in (pair, pair[::-1])}
_SCRIPT_OF_SHAPE = {"т": "Т", "b": "B", "h": "H", "m": "M", "t": "T"}


class Rules(NamedTuple):
    """The rules of a field, over the whole of what is written in it."""

    broken: Callable[[str], str]  # the reason why a text may not stand there, or ""
    value: Callable[[str], str]
    favour: float = 1.0  # how much likelier people are to write one given valid text than one invalid text
    valid_share: float = 1.0  # of all texts


@dataclass(frozen=True)
class Grammar:
    """Its characters, and the statistics of words in each script: kinds that `language` knows."""

    characters: tuple[str, ...]
    cyrillic: str = "russian"
    latin: str = "english"
    aliases: tuple[tuple[str, str], ...] = ()  # a sign, and the character, " " or "" that it is taken for
    is_code: bool = False  # letters, digits and scripts may mix freely, since the rules say how
    filler: re.Pattern[str] | None = None  # matches what is written before or after a value to fill its place
    rules: Rules | None = None
    # (places, kinds of symbol): the weight of each kind at each place; the last row is that of all later places
    expected: Floats = field(default_factory=lambda: np.ones((1, 4)), compare=False)
    unusual: tuple[re.Pattern[str], float] | None = None  # matches valid texts that are so much rarer

    def symbols(self, outputs: tuple[str, ...]) -> "Symbols":
        return _symbols(outputs, self.characters, self.aliases, self.is_code, self.cyrillic in NAMES)


class Symbols(NamedTuple):
    """What the search spells with."""

    # (symbols, 4): the kind of each; its code in the statistics; a code point for it; that of its Cyrillic twin
    table: Ints
    pooling: Floats  # (outputs, symbols)
    long_names: dict[int, str]  # the labels of several characters, by the code points that stand for them

    def name(self, code: str) -> str:
        return self.long_names.get(ord(code), code)


@lru_cache(maxsize=256)
def _symbols(
    outputs: tuple[str, ...],
    characters: tuple[str, ...],
    aliases: tuple[tuple[str, str], ...],
    is_code: bool,
    is_name: bool,
) -> Symbols:
    names = ("", " ", CANCELLED, *characters)
    columns, taken_for = {name: column for column, name in enumerate(names)}, dict(aliases)
    by_look: dict[str, list[int]] = {}
    for name in characters:
        by_look.setdefault(to_cyrillic(name) if name != "Y" else name, []).append(columns[name])
    pooling = np.zeros((len(outputs), len(names)), np.float32)
    for row, output in zip(pooling, outputs, strict=True):
        name = taken_for.get(output, output)
        if name not in columns:
            name = _SCRIPT_OF_SHAPE.get(name, name)
        exact = [columns[name]] if name in columns else []
        own = exact if output in _SCRIPT_OF_SHAPE else by_look.get(name, exact)
        twins = by_look.get(_ALIKE.get(output, CANCELLED), [])
        near = [columns[pair[1]] for pair in _NEAR_SHAPES if pair[0] == output and pair[1] in columns]
        if own or twins:
            row[twins] = 1 if is_code or not own else _TWIN
            row[own] = 1
        else:
            row[near[:1]] = _NEAR
            row[[NOTHING, FOREIGN]] = (0, _OUTSIDER) if output.isalnum() else (1.2 * _STRAY_SIGN, _STRAY_SIGN)
    pooling[:, SPACE] *= _GAP
    pooling[:, FOREIGN] *= np.where(np.array(outputs) == CANCELLED, _CANCELLED, 1)
    if is_name and (letters := np.array([one.isalpha() for one in names], np.float32)).any():
        pooling += SLIP * np.outer([one.isalpha() for one in outputs], letters)
        # A blot is any letter or none, and the rest of the name may tell which.
        blot = pooling[outputs.index(CANCELLED)]
        blot[:], blot[NOTHING] = _CANCELLED / 2 * letters / letters.sum(), _CANCELLED / 2
    points = [ord(name) if len(name) == 1 else _SPARE + column for column, name in enumerate(names)]
    table = np.array(
        [
            (kind_of(name), CODES.get(name, 0), point, ord(to_cyrillic(chr(point))))
            for name, point in zip(names, points, strict=True)
        ],
        np.int64,
    )
    return Symbols(
        table, pooling, {point: name for name, point in zip(names, points, strict=True) if len(name) > 1}
    )


def kind_of(name: str) -> int:
    return DIGIT if name.isdigit() else SIGN if not name.isalpha() else LATIN if name.isascii() else CYRILLIC
