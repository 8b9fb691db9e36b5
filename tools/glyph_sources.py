"""What the bundled glyph committee learns from: real handwriting, pen paths and fonts, each with its share."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from bukva.alphabet import DIGITS, LATIN, LATIN_ONLY, LETTERS, MARKS, SMALL_TWINS
from bukva.arrays import Bytes
from bukva.datasets.dataset import NOISE, Dataset, small_form
from bukva.datasets.fonts import font_samples
from bukva.datasets.load import Options, load_dataset, to_dataset
from bukva.datasets.quick_hand import draw_quickly
from bukva.datasets.strokes import draw_character
from bukva.errors import InputError
from bukva.features.kinds import Directions
from bukva.learn import Perceptron
from tools import fonts

SIGNS = "!?()/№+=%«»"
FOREIGN = "@#&$*§€£¥<>[]{}~^±Ω∑"
DRAWN_SIGNS = "!?()+=%№"
OWN_SHAPES = LATIN_ONLY + "Y"  # the other Latin capitals are written as their Russian twins are
# The other small letters are their capitals made smaller, or Russian small letters.
SMALL_RUSSIAN = "".join(letter for letter in LETTERS.lower() if letter not in "ос")
SMALL_LATIN = "dfhijlqrt"
SMALL_FORMS = tuple(map(small_form, SMALL_RUSSIAN + SMALL_LATIN))
OUTPUTS = (*LETTERS, *DIGITS, *MARKS, *LATIN, NOISE, *SIGNS, *SMALL_FORMS)
_SIZE = 44  # pixels that a glyph is drawn at


class Handwriting(NamedTuple):
    letters: Dataset
    digits: Dataset
    mnist: Dataset
    latin: Dataset  # its `writers` say "capital", "small" or "either"

    @staticmethod
    def load(train: Path) -> "Handwriting":
        names = ("comnist.zip", "numbers.zip", "mnist", "latin.zip")
        return Handwriting(*(load_dataset(train / name) for name in names))


def output_of(letter: str) -> str:
    """The output that learns `letter`."""
    form = small_form(SMALL_TWINS.get(letter, letter))
    return form if form in SMALL_FORMS else letter.upper()


def relabelled(dataset: Dataset, name: Callable[[str], str]) -> Dataset:
    return replace(dataset, labels=np.array(list(map(name, dataset.labels.tolist()))))


def rendered(paths: Sequence[Path], characters: str) -> Dataset:
    parts = []
    for path in paths:
        try:
            samples = font_samples(path, characters)
        except InputError:  # a web font's file holds one script only
            continue
        parts.append(to_dataset(samples._replace(writers=()), Options(on_error=lambda _: None)))
    return Dataset.join(parts)


def drawn(characters: Sequence[str], each: int, draw: Callable[[str], Bytes]) -> Dataset:
    labels = [character for character in characters for _ in range(each)]
    return Dataset.of_ink(map(draw, labels), labels)


def with_thinned(dataset: Dataset) -> Dataset:
    """The glyphs, and copies with only the middles of their strokes left: a brush, as a ballpoint would write."""
    glyphs = []
    for ink in dataset.glyphs:
        zoom = 2 * max(1.0, _SIZE / max(ink.shape))
        large = cv2.resize(np.pad(ink, 2), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_LINEAR)
        depth = cv2.distanceTransform((large > 110).view(np.uint8), cv2.DIST_L2, 5)
        pen = np.median(depth[(depth > 0) & (depth >= cv2.dilate(depth, np.ones((3, 3))))])
        middles = (255 * np.clip((depth - max(pen - 2.2, 0)) / 1.2, 0, 1)).astype(np.uint8)
        glyphs.append(cv2.resize(middles, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA))
    thin = replace(dataset, glyphs=Dataset.of_ink(glyphs, dataset.labels.tolist()).glyphs)
    return Dataset.join([dataset, thin.weighing(0.6 * dataset.weights.sum())])


def case_finder(known: Dataset) -> Callable[[Dataset], Dataset]:
    """Learns from `known` to label each letter with the case that it is shaped like."""
    extract = Directions().extract
    network = Perceptron((128,), epochs=4).fit(extract(known.glyphs), known.labels)
    column = {label: index for index, label in enumerate(network.classes_.tolist())}

    def with_cases(dataset: Dataset) -> Dataset:
        scores, rows = network.predict_proba(extract(dataset.glyphs)), np.arange(len(dataset))
        capitals, smalls = np.char.upper(dataset.labels), np.char.lower(dataset.labels)
        as_capital, as_small = (scores[rows, [column[one] for one in case]] for case in (capitals, smalls))
        return replace(dataset, labels=np.where(as_capital > as_small, capitals, smalls))

    return with_cases


def _new_letters(latin: Dataset, rng: np.random.Generator) -> list[tuple[Dataset, float]]:
    """Latin capitals, and the small letters of both scripts."""
    printed, pen_like = fonts.printed_fonts(), fonts.pen_like_fonts()
    small = drawn(LETTERS.lower(), 1500, lambda letter: draw_quickly(letter, rng))
    small_latin = drawn(LATIN.lower(), 300, lambda letter: draw_quickly(letter, rng))
    capitals = drawn(LETTERS + LATIN, 200, lambda letter: draw_character(letter, rng, _SIZE, "block"))
    latin = replace(
        latin, labels=np.where(latin.writers == "small", np.char.lower(latin.labels), latin.labels)
    )
    certain, either = (
        latin.take(np.flatnonzero((latin.writers == "either") == flag)) for flag in (False, True)
    )
    with_cases = case_finder(
        Dataset.join([small.take(np.arange(0, len(small), 6)), small_latin, capitals, certain])
    )
    latin = relabelled(Dataset.join([certain, with_cases(either)]), output_of).balanced(0.7)

    def of_latin(outputs: Sequence[str]) -> Dataset:
        return with_thinned(latin.take(np.flatnonzero(np.isin(latin.labels, outputs))))

    # An upright font's small т is a capital made smaller, and an italic one's is an m.
    script = with_cases(
        rendered(pen_like + [path for path in printed if "ital" in path.name.lower()][::2], LETTERS.lower())
    )
    return [
        (of_latin([*OWN_SHAPES]), 6),
        (of_latin([letter for letter in LATIN if letter not in OWN_SHAPES]), 2.5),
        (of_latin(SMALL_FORMS), 4.5),
        (drawn(OWN_SHAPES, 1000, lambda letter: draw_quickly(letter, rng)), 5),
        (rendered(printed[::2] + pen_like, OWN_SHAPES), 2),
        (relabelled(small, output_of), 16),
        (relabelled(small_latin, output_of), 1.5),
        (relabelled(script, output_of), 3),
        (relabelled(rendered(printed[::5] + pen_like[::2], "абеёруф" + LATIN.lower()), output_of), 2),
    ]


def sources(real: Handwriting) -> list[tuple[Dataset, float]]:
    """The real handwriting and what is rendered and simulated, each with its share of the samples shown."""
    rng = np.random.default_rng(0)
    printed, pen_like = fonts.printed_fonts(), fonts.pen_like_fonts()
    characters = LETTERS + DIGITS + MARKS

    def draw(character: str, style: str | None = None) -> Bytes:
        return draw_character(character, rng, _SIZE, style)

    return [
        (with_thinned(real.letters), 40),
        (real.digits, 12),
        (real.mnist, 7),
        (drawn(LETTERS + MARKS, 1000, draw), 13),
        (drawn(LETTERS, 1500, lambda letter: draw_quickly(letter, rng)), 13),
        (drawn(DIGITS, 1200, lambda digit: draw(digit, "block")), 4.2),
        (drawn(DIGITS, 400, lambda digit: draw(digit, "cursive")), 1),
        (rendered(printed, characters), 8),
        (rendered(pen_like, characters), 7),
        (rendered(printed[::2] + pen_like, SIGNS), 1.6),
        (drawn(DRAWN_SIGNS, 300, draw), 1),
        (relabelled(rendered(printed[::3] + pen_like, FOREIGN), lambda _: NOISE), 1.2),
        (relabelled(drawn(["other"], 3000, draw), lambda _: NOISE), 1),
        *_new_letters(real.latin, rng),
    ]


def mixed(parts: Sequence[tuple[Dataset, float]]) -> Dataset:
    """The sources as one dataset, in the order of `OUTPUTS`."""
    dataset = Dataset.join([part.weighing(share) for part, share in parts])
    order = {label: rank for rank, label in enumerate(OUTPUTS)}
    return replace(dataset, cyrillic=True).take(
        np.argsort([order[label] for label in dataset.labels], kind="stable")
    )
