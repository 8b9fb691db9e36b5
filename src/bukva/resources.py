"""Where the files that ship with the package are."""

from pathlib import Path

DATA = Path(__file__).parent / "data"
FONT = DATA / "fonts" / "PTSans-Regular.ttf"
BUNDLED_MODEL = DATA / "bundled.bukva"
RECIPES = DATA / "recipes"
