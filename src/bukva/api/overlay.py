"""Draws what was read on the picture that it was read from."""

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.arrays import Bytes
from bukva.resources import FONT
from bukva.results import Reading

SURE = (0, 114, 178)  # blue and vermilion stay apart for colour-blind eyes
DOUBTFUL = (213, 64, 0)
SMALLEST_TYPE = 11  # pixels


def draw_overlay(grey: Bytes, reading: Reading) -> Image.Image:
    """`grey` with a box and a label on each character; doubtful ones are shaded red."""
    picture = Image.fromarray(grey).point(lambda level: 70 + level * 185 // 255).convert("RGB")
    if not reading.characters:
        return picture
    usual = float(np.median([max(character.box[2:]) for character in reading.characters]))
    size, line = max(SMALLEST_TYPE, round(0.45 * usual)), max(1, round(usual / 36))
    font = ImageFont.truetype(FONT, size)
    draw = ImageDraw.Draw(picture, "RGBA")
    for character in reading.characters:
        left, top, width, height = character.box
        colour = DOUBTFUL if character.doubtful else SURE
        shade = (*colour, 60) if character.doubtful else None
        draw.rectangle(
            (left, top, left + width - 1, top + height - 1), shade, colour, line * (1 + character.doubtful)
        )
        place = (left, max(top - line, size))
        draw.text(place, character.text, colour, font, anchor="ls", stroke_width=line, stroke_fill="white")
    return picture
