"""Rebuilds the bundled model: `python -m tools.build_model ../shared/data/train`."""

import argparse
import sys
from dataclasses import replace
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory

from bukva.model.model import Model
from bukva.resources import BUNDLED_MODEL
from tools import build_glyphs, build_lines, calibrate_lines, fonts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path, help=build_glyphs.TRAIN_HELP)
    parser.add_argument("-o", "--output", type=Path, default=BUNDLED_MODEL)
    arguments = parser.parse_args()
    fonts.install()
    with (
        TemporaryDirectory() as folder
    ):  # the committee is trained meanwhile: neither alone keeps two cores busy
        file = Path(folder, "glyphs.bukva")
        with Popen([sys.executable, "-m", "tools.build_glyphs", arguments.train, "-o", file]):
            lines = build_lines.build(arguments.train)
        model = replace(Model.load(file), lines=lines)
    calibrate_lines.calibrated(model, arguments.train).save(arguments.output)


if __name__ == "__main__":
    main()
