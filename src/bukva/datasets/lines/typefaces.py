"""Print for simulated lines."""

from collections.abc import Sequence
from pathlib import Path
from threading import Lock
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.arrays import Bytes

CAPITAL = 44  # pixels high that capitals are rendered at
_UNASSIGNED = "\U0010fffe"
_rendering = Lock()  # FreeType's faces are not for sharing


class Type(NamedTuple):
    """One rendered character. Its place is from the pen's, on the baseline."""

    ink: Bytes
    left: int
    top: int
    advance: float


class Typeface:
    """One font, in one file or in a file for each script."""

    def __init__(self, files: Sequence[Path]) -> None:
        self._glyphs: dict[str, Type | None] = {}
        self._fonts = []
        for file in files:
            font = ImageFont.truetype(file, 100, layout_engine=ImageFont.Layout.BASIC)
            if capital := self._find(font, "Н") or self._find(font, "H"):
                self._fonts.append(font.font_variant(size=100 * CAPITAL / -capital.top))

    def glyph(self, character: str) -> Type | None:
        if character not in self._glyphs:
            with _rendering:
                found = (self._find(font, character) for font in self._fonts)
                self._glyphs[character] = next(filter(None, found), None)
        return self._glyphs[character]

    @staticmethod
    def _find(font: ImageFont.FreeTypeFont, character: str) -> Type | None:
        glyph = _render(font, character)
        missing = character != " " and (
            not glyph.ink.any() or np.array_equal(glyph.ink, _render(font, _UNASSIGNED).ink)
        )
        return None if missing else glyph


def _render(font: ImageFont.FreeTypeFont, character: str) -> Type:
    left, top, right, bottom = map(int, font.getbbox(character, anchor="ls"))
    image = Image.new("L", (max(right - left, 1), max(bottom - top, 1)))
    ImageDraw.Draw(image).text((-left, -top), character, font=font, fill=255, anchor="ls")
    return Type(np.array(image), left, top, font.getlength(character))
