"""Rebuilds the bundled model: `python -m tools.build_model ../shared/data/train`."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path

from bukva.resources import BUNDLED_MODEL
from tools import build_glyphs, build_lines, calibrate_lines, fonts, set_aside


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_MODEL)
    arguments = parser.parse_args()
    fonts.install()
    # The committees are trained meanwhile: neither they nor the line network alone keep two cores busy.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        committee, stand_in = (
            pool.submit(build, arguments.train) for build in (build_glyphs.build, set_aside.stand_in)
        )
        lines = build_lines.build(arguments.train)
        model = replace(committee.result(), lines=lines)
        calibrate_lines.calibrated(model, stand_in.result(), arguments.train).save(arguments.output)


if __name__ == "__main__":
    main()
