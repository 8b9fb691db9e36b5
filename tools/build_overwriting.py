"""Rebuilds the network that sees overwritten digits: `python -m tools.build_overwriting ../shared/data/train`."""

import argparse
from pathlib import Path

import numpy as np

from bukva.alphabet import DIGITS
from bukva.learn import Perceptron
from bukva.learn.packing import packed
from bukva.recognise.glyph_cuts import cell_glyphs, found_in
from bukva.recognise.overwriting import NETWORK_FILE, features_of
from bukva.runtime.files import atomic_path
from tools import build_glyphs, fonts, set_aside
from tools.glyph_sources import Handwriting, rendered
from tools.simulate.hands import Hand, pen_hand, with_one_pen
from tools.simulate.rows import hand_of, row_of_cells
from tools.tempering import temper

ROWS, CELLS = 24_000, 20
SHOWN, USUAL = 0.3, 0.02  # the shares that are overwritten: here, and in the line simulator's cells
RATES = (0.002,) * 5 + (0.001, 0.0005, 0.0002, 0.00005)  # an epoch each

Writer = tuple[Hand, float]  # a hand, and its share of the rows


def simulated(writers: list[Writer], rows: int, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The features of each cell, and whether it is overwritten."""
    features, truth, shares = [], [], np.array([share for _, share in writers])
    for index in rng.choice(len(writers), rows, p=shares / shares.sum()):
        hand = with_one_pen(writers[index][0], rng.uniform(0.45, 0.95))
        text = "".join(rng.choice(list(DIGITS), CELLS))
        over = "".join(
            rng.choice(list(DIGITS.replace(one, ""))) if rng.random() < SHOWN else " " for one in text
        )
        row = row_of_cells(text, hand, rng, over)
        features.append(features_of(found_in(cell_glyphs(row, range(CELLS)))[0]))
        truth += [int(one != " ") for one in over]
    return np.concatenate(features), np.array(truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    real, rng = Handwriting.load(parser.parse_args().train), np.random.default_rng(0)
    known, unknown = (hand_of(set_aside.glyphs(real, aside=aside)) for aside in (False, True))
    fonts.install()
    printed = rendered(fonts.printed_fonts()[::3] + fonts.pen_like_fonts(), DIGITS)
    writers = [(known, 60), (hand_of(real.mnist), 18), (pen_hand, 12), (hand_of(printed), 10)]
    features, truth = simulated(writers, ROWS, rng)
    network = Perceptron((192, 64), batch_size=256, weight_decay=0.3)
    for network.learning_rate in RATES:
        order = rng.permutation(len(truth))
        network.partial_fit(features[order], truth[order], classes=np.arange(2))
    features, truth = simulated([(unknown, 1)], ROWS // 24, rng)
    temper(network, features, truth)
    # Bayes's rule for another prior.
    network.biases_[-1][1] += np.log(USUAL / (1 - USUAL) * (1 - SHOWN) / SHOWN)
    with atomic_path(NETWORK_FILE) as temporary:
        temporary.write_bytes(packed(network))


if __name__ == "__main__":
    main()
