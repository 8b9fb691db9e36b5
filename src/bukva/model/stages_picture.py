"""The stages of a reading, drawn one under another."""

from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from bukva.messages import words
from bukva.model.stages import Stage
from bukva.resources import FONT

_WIDTH, _MARGIN, _CAPTION, _HEIGHT = 900, 24, 28, 170  # pixels
_INK, _ACCENT, _FAINT = "#1c2430", "#2456c9", "#c5ccd8"
_MOST_BARS = 30


def draw_stages(stages: Sequence[Stage], heading: str) -> Image.Image:
    """The stages as captioned panels that flow into rows."""
    font = ImageFont.truetype(FONT, 16)
    placed, x, y, bottom = [], _MARGIN, _MARGIN + 44, 0
    for number, stage in enumerate(stages, 1):
        caption, panel = (
            f"{number}. {words(stage.title)}",
            _bars(stage) if _has_bars(stage) else _pixels(stage),
        )
        width = max(panel.width, int(font.getlength(caption)))
        if x > _MARGIN and x + width > _WIDTH - _MARGIN:
            x, y = _MARGIN, bottom + _MARGIN
        placed.append((caption, panel, x, y))
        x, bottom = x + width + _MARGIN, max(bottom, y + _CAPTION + panel.height)
    sheet = Image.new("RGB", (_WIDTH, bottom + _MARGIN), "white")
    draw = ImageDraw.Draw(sheet)
    draw.text((_MARGIN, _MARGIN), heading, _INK, font.font_variant(size=22))
    for caption, panel, x, y in placed:
        draw.text((x, y), caption, _INK, font)
        sheet.paste(panel, (x, y + _CAPTION))
        draw.rectangle(
            (x - 1, y + _CAPTION - 1, x + panel.width, y + _CAPTION + panel.height), outline=_FAINT
        )
    return sheet


def _has_bars(stage: Stage) -> bool:
    return stage.kind == "vector" and (bool(stage.labels) or len(stage.values) <= 12)


def _pixels(stage: Stage) -> Image.Image:
    image = Image.fromarray(stage.image())
    scale = min(_HEIGHT / image.height, (_WIDTH - 2 * _MARGIN) * 0.72 / image.width, 20)
    size = (max(1, round(image.width * scale)), max(1, round(image.height * scale)))
    return image.resize(size, Image.Resampling.NEAREST if scale > 1 else Image.Resampling.BOX)


def _bars(stage: Stage) -> Image.Image:
    """A bar for each number; of very many outputs, for the largest."""
    shown = np.sort(np.argsort(-stage.values)[: _MOST_BARS if len(stage.values) <= _MOST_BARS else 14])
    pitch = min(60, (_WIDTH - 2 * _MARGIN) // len(shown))
    panel = Image.new("RGB", (pitch * len(shown), _HEIGHT), "white")
    draw, font = ImageDraw.Draw(panel), ImageFont.truetype(FONT, 13 if pitch > 36 else 11)
    low, high = min(stage.values.min(), 0), max(stage.values.max(), 1e-9)

    def level(value: float) -> float:
        return float(22 + (high - value) / (high - low) * (_HEIGHT - 50))

    for place, index in enumerate(shown):
        value, middle = stage.values[index], (place + 0.5) * pitch
        top, base = sorted((level(value), level(0)))
        winner = stage.labels and index == stage.values.argmax()
        draw.rectangle(
            (middle - 0.35 * pitch, top, middle + 0.35 * pitch, base), _ACCENT if winner else _FAINT
        )
        draw.text((middle, top - 3), f"{value:.2f}", _INK, font, "mb")
        draw.text(
            (middle, _HEIGHT - 8), stage.labels[index] if stage.labels else str(index + 1), _INK, font, "ms"
        )
    return panel
