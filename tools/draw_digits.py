"""Draws the digit pictures that ship for the recipe digits-8x10: `python -m tools.draw_digits`."""

import io
import zipfile
from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.alphabet import DIGITS
from bukva.datasets.load import BUILTIN
from bukva.resources import FONT
from bukva.runtime.files import atomic_path

SIZE = (80, 100)
OVERSAMPLING = 4
INKS = ("black", "navy", "darkred", "darkgreen", "purple", "#333333")
PAPERS = ("white", "lightyellow", "#e8f0ff", "#ffeaea", "#e9f7e9")


def draw(
    digit: str,
    *,
    scale: float = 1.0,
    weight: int = 2,
    angle: float = 0.0,
    shift: tuple[float, float] = (0, 0),
    ink: str = "black",
    paper: str = "white",
) -> Image.Image:
    width, height = (side * OVERSAMPLING for side in SIZE)
    image = Image.new("RGB", (width, height), paper)
    font = ImageFont.truetype(FONT, round(0.85 * height * scale))
    centre = (width / 2 + shift[0] * OVERSAMPLING, height / 2 + shift[1] * OVERSAMPLING)
    ImageDraw.Draw(image).text(
        centre, digit, ink, font, "mm", stroke_width=round(weight * OVERSAMPLING * scale / 2)
    )
    return image.rotate(angle, Image.Resampling.BICUBIC, fillcolor=paper).reduce(OVERSAMPLING)


def control(digit: str, rng: np.random.Generator) -> Image.Image:
    ink = str(rng.choice(INKS))
    shift = (rng.uniform(-10, 10), rng.uniform(-10, 10))
    image = draw(
        digit,
        scale=rng.uniform(0.65, 1.1),
        angle=rng.uniform(-5, 5),
        shift=shift,
        ink=ink,
        paper=str(rng.choice(PAPERS)),
    )
    ImageDraw.Draw(image).point([tuple(point) for point in rng.integers(0, SIZE, (30, 2)).tolist()], ink)
    return image


def save(path: Path, pictures: Iterable[tuple[str, Image.Image]]) -> None:
    with atomic_path(path) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for name, picture in pictures:
            picture.save(png := io.BytesIO(), "PNG", optimize=True)
            archive.writestr(zipfile.ZipInfo(name), png.getvalue())


def main() -> None:
    rng = np.random.default_rng(0)
    variants = {"1-ideal": {}, "2-changed": {"weight": 4, "angle": -2}}
    save(
        BUILTIN["builtin:digits-8x10"],
        (
            (f"{digit}/{name}.png", draw(digit, **change))
            for digit in DIGITS
            for name, change in variants.items()
        ),
    )
    save(
        BUILTIN["builtin:digits-8x10-control"],
        ((f"{digit}/{number}.png", control(digit, rng)) for digit in DIGITS for number in range(1, 11)),
    )


if __name__ == "__main__":
    main()
