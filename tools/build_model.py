"""Rebuilds the bundled model: `python -m tools.build_model ../shared/data/train`."""

import argparse
from dataclasses import replace
from pathlib import Path

from bukva.resources import BUNDLED_MODEL
from tools import build_glyphs, build_lines, calibrate_lines


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_MODEL)
    arguments = parser.parse_args()
    model = replace(build_glyphs.build(arguments.train), lines=build_lines.build(arguments.train))
    calibrate_lines.calibrated(model, arguments.train).save(arguments.output)


if __name__ == "__main__":
    main()
