"""Draws the simulated inventory and library questionnaire in `examples/`: `python -m tools.draw_office_examples`."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
from PIL import Image

from bukva.api.detecting import detect_form
from tools.simulate.degrade import Damage, degrade
from tools.simulate.office_forms import library_answers, library_form
from tools.simulate.tables import DPI, Style, draw_table

EXAMPLES, IMAGES = Path(__file__).parents[1] / "examples", Path(__file__).parents[1] / "docs" / "images"
SCAN = Damage(200, skew=0.8, shadow=0.08, blur=0.04, noise=1.5)
PHOTO = Damage(170, skew=-4, perspective=0.03, curl=0.3, table=0.08, shadow=0.3, blur=0.06, noise=1.5)


def main() -> None:
    rng = np.random.default_rng(0)
    columns = ["Код", "Наименование товара", "Дата", "Кол-во", "Цена за единицу"]
    table = draw_table(columns, 8, Style(merged=True), rng)
    _save(degrade(table.grey, SCAN, rng, DPI), EXAMPLES / "inventory.jpg")
    form, folder = library_form(), EXAMPLES / "library"
    folder.mkdir(exist_ok=True)
    for reader, (name, damage) in enumerate((("scan-1", SCAN), ("scan-2", SCAN), ("photo", PHOTO))):
        _save(
            degrade(form.filled(library_answers(form, reader), rng), damage, rng, DPI), folder / f"{name}.jpg"
        )
    with tempfile.TemporaryDirectory() as drafts:
        _, (picture,) = detect_form(folder, Path(drafts) / "library.toml")
        with Image.open(picture) as shown:
            shown.crop((80, 80, 1600, 1760)).reduce(2).quantize(32).save(picture)
        shutil.copy(picture, IMAGES / "detect.png")


def _save(grey: np.ndarray, file: Path) -> None:
    Image.fromarray(grey).save(file, quality=70)


if __name__ == "__main__":
    main()
