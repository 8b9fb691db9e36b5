"""The stages of a reading as text for a terminal."""

import textwrap
from collections.abc import Sequence

import numpy as np
from PIL import Image

from bukva.cli.common import printable
from bukva.messages import words
from bukva.model.stages import Stage

_SHADES = " ░▒▓█"
_COLUMNS, _ROWS = 78, 16
_MOST_NUMBERS = 48  # a longer vector is shown as shades
_BAR = 40


def stages_text(stages: Sequence[Stage]) -> str:
    parts = []
    for number, stage in enumerate(stages, 1):
        parts += [f"{number}. {words(stage.title)}", *(f"   {line}".rstrip() for line in _lines(stage)), ""]
    return "\n".join(parts)


def _lines(stage: Stage) -> list[str]:
    if stage.labels:
        return _outputs(stage)
    if stage.kind == "grid":
        return ["".join("██" if cell > 0.5 else "· " for cell in row) for row in stage.values]
    if stage.kind == "vector" and len(stage.values) <= _MOST_NUMBERS:
        return textwrap.wrap(
            " ".join(f"{value:+.2f}" for value in stage.values), _COLUMNS - 3, break_on_hyphens=False
        )
    image = Image.fromarray(~stage.image())
    scale = min(_COLUMNS / image.width, 2 * _ROWS / image.height, 2)  # a character is twice as tall as wide
    rows = image.height if image.height <= _ROWS else max(1, round(image.height * scale / 2))
    small = np.asarray(image.resize((max(1, round(image.width * scale)), rows), Image.Resampling.BOX), int)
    return ["".join(_SHADES[level] for level in row) for row in small * len(_SHADES) // 256]


def _outputs(stage: Stage) -> list[str]:
    """A bar for each output; if they are many, those near zero share a line."""
    low, high = min(float(stage.values.min()), 0), max(float(stage.values.max()), 1e-9)
    pairs = [
        (printable(label), value) for label, value in zip(stage.labels, stage.values.tolist(), strict=True)
    ]
    faint = [label for label, value in pairs if len(pairs) > 33 and abs(value) < 0.0005]
    width = max(len(label) for label, _ in pairs if label not in faint)
    bars = [
        f"{label:>{width}} {value:6.3f} {'█' * round(_BAR * (value - low) / (high - low))}"
        for label, value in pairs
        if label not in faint
    ]
    return bars + (textwrap.wrap("0.000 for " + " ".join(faint), _COLUMNS - 3) if faint else [])
