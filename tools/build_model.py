"""Rebuilds the bundled model: `python -m tools.build_model ../shared/data/train`."""

import argparse
from pathlib import Path

from bukva.resources import BUNDLED_MODEL
from tools import build_glyphs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_MODEL)
    arguments = parser.parse_args()
    build_glyphs.build(arguments.train).save(arguments.output)


if __name__ == "__main__":
    main()
