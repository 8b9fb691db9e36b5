"""Simulated fields in the hands of the writers set aside, and how well a model foretells their values."""

import math
from pathlib import Path
from random import Random
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from bukva.alphabet import DIGITS, LETTERS
from bukva.api.cut_outs import field_of
from bukva.datasets.dataset import Dataset
from bukva.datasets.lines.outputs import CANCELLED
from bukva.forms.grammars import grammar_of
from bukva.forms.values import NAME_TYPES
from bukva.model.model import Model
from bukva.recognise.fields import Place, read_places
from bukva.recognise.recogniser import Recogniser, Written
from bukva.regions.region import Region
from tools import line_sources, set_aside
from tools.glyph_sources import Handwriting
from tools.simulate.rows import hand_of, row_of_cells
from tools.simulate.values import random_value

CUT_OUTS = {"digits": 1500, "letters": 1500, "text": 700, **dict.fromkeys(NAME_TYPES, 700)}
IN_CELLS = {"digits": 2000, "letters": 500, **dict.fromkeys(NAME_TYPES, 500)}
SMALL, UNLISTED = 1 / 3, 0.03  # shares of the names in small letters; of words that no statistics know
OVERWRITTEN = 0.1  # more rows of digits and of letters, each with one character written over another
LEAST = 1e-3  # a true value counts as so likely, even if it is not among the readings


class Sample(NamedTuple):
    region: Region
    kind: str
    text: str


def simulated(train: Path, taught: Model | None) -> tuple[list[Sample], list[Sample]]:
    """Cut-outs, and rows of cells. No real small letters are at hand, so those are pen paths.

    Glyphs that `taught` misreads are left out.
    """
    rng, numbers = Random(0), np.random.default_rng(0)

    def kept(dataset: Dataset) -> Dataset:
        own = set_aside.writers(dataset, aside=True)
        return set_aside.well_labelled(own, taught) if taught else own

    simulator, real = line_sources.simulator(train, kept, real_only=True), Handwriting.load(train)
    hand = hand_of(Dataset.join([kept(real.letters), kept(real.digits)]))

    def text_of(kind: str) -> str:
        if kind == "digits":
            return "".join(rng.choices(DIGITS, k=rng.randint(2, 6)))
        if kind in NAME_TYPES:  # as often as people bear them, so the rarest stand for the unlisted ones
            name = random_value(replace(field_of(kind), cells=((0, 0, 80, 8),)), numbers)
            return name.title() if rng.random() < SMALL else name
        if rng.random() < UNLISTED:
            return "".join(rng.choices(LETTERS, k=rng.randint(3, 7)))
        return rng.choice(simulator.texts.russian)[:9]

    lines = [
        (simulator.line(rng, text_of(kind)), kind) for kind, count in CUT_OUTS.items() for _ in range(count)
    ]
    cut_outs = [
        Sample(Region.whole(line.grey), kind, line.text.upper())
        for line, kind in lines
        if CANCELLED not in line.text
    ]
    texts = [(text_of(kind), kind) for kind, count in IN_CELLS.items() for _ in range(count)]
    rows = [Sample(row_of_cells(text, hand, numbers), kind, text.upper()) for text, kind in texts]
    for kind, characters in (("digits", DIGITS), ("letters", LETTERS)):
        for _ in range(round(OVERWRITTEN * IN_CELLS[kind])):
            *text, over = rng.sample(characters, 4)
            rows.append(Sample(row_of_cells("".join(text), hand, numbers, f"  {over}"), kind, CANCELLED))
    return cut_outs, rows


def read(model: Model, samples: list[Sample]) -> list[Written]:
    recogniser = Recogniser(model)
    grammars = {kind: grammar_of(field_of(kind), recogniser) for kind in {one.kind for one in samples}}
    return read_places(recogniser, [Place(one.region, grammars[one.kind]) for one in samples])


def surprise(model: Model, samples: list[Sample]) -> float:
    """The mean of minus the logarithm of the true value's share: least for readings that are right and know it.

    An overwritten field has no true value, and its doubt counts as that share.
    """
    pairs = zip(read(model, samples), samples, strict=True)
    shares = (
        dict([*found.rivals, (found.value, found.confidence), (CANCELLED, 1 - found.confidence)]).get(
            one.text, 0
        )
        for found, one in pairs
    )
    return -sum(math.log(max(share, LEAST)) for share in shares) / len(samples)
