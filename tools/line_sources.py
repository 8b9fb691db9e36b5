"""The simulator that the bundled line network learns from: real handwriting, pen paths and fonts."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from random import Random
from string import ascii_letters, ascii_lowercase, ascii_uppercase

import cv2
import numpy as np

from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.dataset import Dataset
from bukva.datasets.lines.outputs import SIGNS
from bukva.datasets.lines.pen import scaled
from bukva.datasets.lines.shapes import Bank, Shapes, borrowed, from_fonts, segments_of, traced
from bukva.datasets.lines.simulator import Simulator
from bukva.datasets.lines.texts import Texts
from bukva.datasets.lines.typefaces import Typeface
from bukva.datasets.load import load_dataset
from bukva.datasets.strokes import curve
from bukva.training.line_lessons import pen_shapes
from tools import fonts, word_lists

SMALL = LETTERS.lower()
ALIKE_IN_BOTH_CASES = "CKOPSUVWXZ"
SMALL_CAPITALS = "вгдежзийклмнопстухцчшщъыьэюяё"
LATIN_TWINS = dict(zip("ABEKMHOPCTX", "АВЕКМНОРСТХ", strict=True))
CURSIVE_FROM_LATIN = dict(zip("аеорсухкипмд", "aeopcyxkunMg", strict=True)) | {"т": "m"}
ORNATE = ("comforter", "great-vibes")  # nobody fills a form in such print
# As schools of southern Europe and America teach them: a 9 that begins on the right, a 5 with no belly.
SOUTHERN_DIGITS = {
    "9": [
        [(4.4, 1.5), (3, 4), (1, 3.5), (1, 1), (3.4, 0), (5, 1.5), (2.6, 4.2), (2, 7), (2, 10)],
        [(2, 4), (4.6, 2.6), (4.6, 0.4), (2, 0.2), (0.6, 2.4), (1.6, 6), (1.8, 10)],
        [(1, 3.6), (4, 3.4), (5, 1), (3, 0), (0.8, 1.6), (1.8, 4.6), (2.4, 8), (1, 10)],
    ],
    "5": [
        [(0, 7), (1.6, 9.8), (3, 9), (2.8, 4), (3.2, 1), (5.5, 0.3), (8, 0)],
        [(0, 8.6), (2, 10), (3.8, 8), (2.8, 4), (3, 1.2), (7, 0)],
    ],
    "2": [
        [(1.6, 3.4), (0.8, 1.6), (3, 0), (5, 2), (3.6, 7), (1, 10), (0, 8.6), (2, 7.8), (5, 10), (7, 9)],
        [(1, 2), (3, 0), (4.8, 2), (4, 7), (2, 10), (0, 9), (1.2, 6.4), (4, 7.4), (6.6, 9.6)],
    ],
}
Keep = Callable[[Dataset], Dataset]


def typefaces(files: Sequence[Path]) -> list[Typeface]:
    """A web font's files for each script are one typeface."""
    faces = defaultdict(list)
    for file in files:
        faces[re.sub("-(cyrillic|latin)-", "", file.name)].append(file)
    return [face for face in map(Typeface, faces.values()) if face.glyph("Ж") and face.glyph("7")]


def _bank(dataset: Dataset) -> Bank:
    return traced(dataset.glyphs, dataset.labels.tolist())


def _latin(file: Path, keep_every: slice) -> Bank:
    glyphs, characters = [], []
    with zipfile.ZipFile(file) as archive:
        for name in sorted(archive.namelist())[keep_every]:
            if not (found := re.fullmatch(r"([A-Z])/(capital|small|either)_.*\.png", name)):
                continue
            ink = ~cv2.imdecode(np.frombuffer(archive.read(name), np.uint8), cv2.IMREAD_GRAYSCALE)
            x, y, width, height = cv2.boundingRect((ink > 100).view(np.uint8))
            letter, case = found.groups()
            both = letter + letter.lower() if letter in ALIKE_IN_BOTH_CASES else ""
            for character in both or {"capital": letter, "small": letter.lower(), "either": ""}[case]:
                if max(width, height) >= 14:  # smaller ones have lost their loops
                    glyphs.append(ink[y : y + height, x : x + width])
                    characters.append(character)
    return traced(glyphs, characters)


def _southern_digits() -> Bank:
    rng = np.random.default_rng(0)
    return {
        digit: [segments_of([curve(path + rng.normal(0, 0.3, np.shape(path)))]) for path in paths * 100]
        for digit, paths in SOUTHERN_DIGITS.items()
    }


def _sample(weights: dict[str, float], count: int, power: float) -> list[str]:
    return Random(0).choices(list(weights), [weight**power for weight in weights.values()], k=count)


def texts() -> Texts:
    names = [word_lists.names(kind) for kind in ("surname", "first_name", "patronymic")]
    return Texts(
        _sample(word_lists.words("ru", 200_000), 300_000, 0.4),
        _sample(word_lists.words("en", 50_000), 100_000, 0.4),
        [name for listed in names for name in _sample(listed, 50_000, 0.7)],
    )


def simulator(train: Path, keep: Keep = lambda dataset: dataset, real_only: bool = False) -> Simulator:
    """`keep` chooses among the writers. With `real_only`, made shapes serve only where there are no real ones."""
    capitals, digits = (_bank(keep(load_dataset(train / name))) for name in ("comnist.zip", "numbers.zip"))
    shapes, made = Shapes(), 1e-6 if real_only else 1.0
    shapes.add(capitals | digits, 50)
    shapes.add(borrowed(capitals, LATIN_TWINS), 30)
    shapes.add(borrowed(capitals, {letter: letter.upper() for letter in SMALL_CAPITALS}), 16)
    if not real_only:
        shapes.add(_bank(load_dataset(train / "mnist")), 30)
        latin = _latin(train / "latin.zip", slice(None))
        shapes.add(latin, 45)
        shapes.add(borrowed(latin, {own: twin for twin, own in LATIN_TWINS.items()} | {"У": "y"}), 8)
        shapes.add(borrowed(latin, CURSIVE_FROM_LATIN), 30)
        upturned = {"m": [scaled(shape, -1) for shape in latin["m"]]}
        shapes.add(
            borrowed(latin | upturned, {"ь": "b", "ш": "m"}) | borrowed(digits, {"з": "3", "З": "3"}), 12
        )
    shapes.add(pen_shapes(800), 44 * made)
    shapes.add(_southern_digits(), 8 * made)
    shapes.add(
        {"1": [segments_of([np.array([[lean, 0], [0, 10]])]) for lean in np.linspace(-0.8, 1.2, 20)]},
        14 * made,
    )
    pen_like, printed = typefaces(fonts.pen_like_fonts()), typefaces(fonts.printed_fonts())
    shapes.add(from_fonts(pen_like, LETTERS + DIGITS + ascii_uppercase), 6 * made)
    shapes.add(from_fonts(pen_like, SMALL + ascii_lowercase + SIGNS[3:-1]), 16 * made)
    shapes.add(from_fonts(printed[::4], LETTERS + SMALL + ascii_letters), 2 * made)
    plain = typefaces([file for file in fonts.pen_like_fonts() if not file.name.startswith(ORNATE)])
    return Simulator(shapes, printed + plain, texts())
