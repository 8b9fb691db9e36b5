"""Rebuilds the network that sees overwritten characters: `python -m tools.build_overwriting ../shared/data/train`."""

import argparse
from pathlib import Path

import numpy as np

from bukva.alphabet import DIGITS, LATIN, LETTERS
from bukva.datasets.quick_hand import draw_quickly
from bukva.learn import Perceptron
from bukva.learn.packing import packed
from bukva.recognise.glyph_cuts import cell_glyphs, isolated
from bukva.recognise.overwriting import NETWORK_FILE, features_of
from bukva.runtime.files import atomic_path
from tools import build_glyphs, fonts, set_aside
from tools.glyph_sources import Handwriting, rendered
from tools.simulate.hands import Hand, pen_hand
from tools.simulate.rows import hand_of, row_of_cells
from tools.tempering import temper

ROWS, CELLS = 48_000, 10
SHOWN, USUAL = 0.3, 0.02  # the shares that are overwritten: here, and in the line simulator's cells
RETRACED = 0.03  # of the others are gone over again, which changes nothing
RATES = (0.002,) * 5 + (0.001, 0.0005, 0.0002, 0.00005)  # an epoch each

Writer = tuple[Hand, str, float]  # a hand, what it writes, and its share of the rows


def quick_hand(letter: str, rng: np.random.Generator) -> np.ndarray:
    return draw_quickly(letter, rng) / np.float32(300)


def retracing(hand: Hand) -> Hand:
    def write(character: str, rng: np.random.Generator) -> np.ndarray:
        ink = hand(character, rng)
        if rng.random() > RETRACED:
            return ink
        down, across = rng.integers(1 + len(ink) // 14, size=2)
        return np.maximum(np.pad(ink, ((down, 0), (across, 0))), np.pad(ink, ((0, down), (0, across))))

    return write


def simulated(writers: list[Writer], rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The features of each cell, and whether it is overwritten."""
    features, truth, shares = [], [], np.array([share for *_, share in writers])
    for index in rng.choice(len(writers), rows, p=shares / shares.sum()):
        hand, characters, _ = writers[index]
        text = "".join(rng.choice(list(characters), CELLS))
        over = "".join(
            rng.choice(list(characters.replace(one, ""))) if rng.random() < SHOWN else " " for one in text
        )
        row = row_of_cells(text, retracing(hand), rng, over)
        features.append(features_of(isolated(cell_glyphs(row, range(CELLS)))))
        truth += [int(one != " ") for one in over]
    return np.concatenate(features), np.array(truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    real, rng = Handwriting.load(parser.parse_args().train), np.random.default_rng(0)
    known, unknown = (hand_of(set_aside.glyphs(real, aside=aside)) for aside in (False, True))
    fonts.install()
    writers = [
        (known, DIGITS, 30),
        (known, LETTERS, 25),
        (hand_of(real.mnist), DIGITS, 8),
        (hand_of(real.latin), LATIN, 6),
        (pen_hand, DIGITS, 6),
        (pen_hand, LETTERS + LATIN, 5),
        (quick_hand, LETTERS.lower(), 14),
        (
            hand_of(rendered(fonts.printed_fonts()[::3] + fonts.pen_like_fonts(), LETTERS + DIGITS)),
            LETTERS + DIGITS,
            6,
        ),
    ]
    features, truth = simulated(writers, ROWS, rng)
    network = Perceptron((192, 64), batch_size=256, weight_decay=0.3)
    for network.learning_rate in RATES:
        order = rng.permutation(len(truth))
        network.partial_fit(features[order], truth[order], classes=np.arange(2))
    features, truth = simulated([(unknown, DIGITS, 1), (unknown, LETTERS, 1)], ROWS // 24, rng)
    temper(network, features, truth)
    # Bayes's rule for another prior.
    network.biases_[-1][1] += np.log(USUAL / (1 - USUAL) * (1 - SHOWN) / SHOWN)
    with atomic_path(NETWORK_FILE) as temporary:
        temporary.write_bytes(packed(network))


if __name__ == "__main__":
    main()
