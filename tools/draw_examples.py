"""Draws the simulated note in `examples/`, and the docs' pictures of it: `python -m tools.draw_examples`."""

from pathlib import Path

import numpy as np
from PIL import Image

from bukva.cli.main import app
from tools.simulate import pages
from tools.simulate.degrade import Damage, degrade

EXAMPLES, IMAGES = Path(__file__).parents[1] / "examples", Path(__file__).parents[1] / "docs" / "images"
NOTE = ["ЖУКОВ ЮРИЙ ФЁДОРОВИЧ", "ЗАКАЗ 3074, ВЫДАТЬ В СРЕДУ"]


def main() -> None:
    rng = np.random.default_rng(0)
    page = pages.written_page(NOTE, pages.drawn_hand, rng, "lined", slant=0.1, gap=0.27)
    scan = degrade(page.grey, Damage(200, skew=1, shadow=0.15, blur=0.04, noise=2), rng)
    Image.fromarray(scan).save(EXAMPLES / "note.jpg", quality=85)
    (stages := IMAGES / "stages.png").unlink(missing_ok=True)
    app(["read", str(EXAMPLES / "letter.png"), "--explain-image", str(stages)], standalone_mode=False)


if __name__ == "__main__":
    main()
