"""Samples rendered from font files."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.arrays import Bytes
from bukva.datasets.dataset import Samples
from bukva.errors import InputError
from bukva.messages import Message

SUFFIXES = (".ttf", ".otf", ".ttc", ".woff", ".woff2")
_SIZES = (24, 40, 64)  # pixels an em: from small print at 150 dpi to a typed form at 400
_UNASSIGNED = "\U0010fffe"


def render(font: ImageFont.FreeTypeFont, text: str) -> Bytes:
    """`text` in black on white, with a margin."""
    left, top, right, bottom = map(int, font.getbbox(text))
    margin = int(font.size) // 4
    image = Image.new("L", (right - left + 2 * margin, bottom - top + 2 * margin), 255)
    ImageDraw.Draw(image).text((margin - left, margin - top), text, font=font, fill=0)
    return np.array(image)


def font_samples(path: Path, labels: Iterable[str]) -> Samples:
    """Each of the `labels` that the font has, in a few sizes."""
    found = []
    try:
        for size in _SIZES:
            font = ImageFont.truetype(path, size, layout_engine=ImageFont.Layout.BASIC)
            missing = render(font, _UNASSIGNED)
            for label in labels:
                picture = render(font, label)
                if picture.min() < 128 and not np.array_equal(picture, missing):
                    found.append((picture, label, f"{path.name}: {label} at {size} px"))
    except (OSError, ValueError) as error:
        raise InputError(path, Message("datasets.bad_font", detail=error)) from error
    if not found:
        raise InputError(path, Message("datasets.font_lacks_all"))
    pictures, kept, names = zip(*found, strict=True)
    return Samples(pictures, kept, names, [path.stem] * len(kept))
