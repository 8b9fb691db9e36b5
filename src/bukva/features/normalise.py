"""A glyph's ink, of any size and slant, on a square plane."""

import math
from collections.abc import Sequence

import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.features.equalise import PITCH, SIDE, equalise
from bukva.imaging.glyphs import Glyphs
from bukva.runtime.compiled import kernel

_SPREAD = 4.4  # standard deviations of the ink that the plane spans
_MAX_SLANT = 1.0  # tangent; more is the shape of the glyph, not the lean of the hand


def normalise(glyphs: Glyphs, views: Sequence[str]) -> Floats:
    """Each glyph in each view, (count, views, PITCH, PITCH).

    "moments" centres the ink's mass, removes its slant and scales by its spread, which stray ink hardly
    moves. "density" fits the outline as it leans, with its tails, dots and breves, and spreads the strokes
    evenly within it.
    """
    planes = np.zeros((len(glyphs), len(views), PITCH, PITCH), np.float32)
    _normalise(glyphs.pixels, glyphs.places, views.index("moments") if "moments" in views else -1, planes)
    if "density" in views:
        equalise(planes, views.index("density"))
    return planes


@kernel
def _normalise(pixels: Bytes, places: Ints, by_moments: int, planes: Floats) -> None:
    widest = 0
    for index in range(len(places)):
        widest = max(widest, places[index, 2])
    blended = np.empty(widest + 3, np.float32)
    for index in range(len(places)):
        start, height, width = places[index, 0], places[index, 1], places[index, 2]
        mass = sum_x = sum_y = sum_xx = sum_xy = sum_yy = 0.0
        left, top, right, bottom = width, height, 0, 0
        for y in range(height):
            row = pixels[start + y * width : start + (y + 1) * width]
            row_mass = row_x = row_xx = 0
            first, last = width, -1
            for x in range(width):
                row_mass += row[x]
                row_x += row[x] * x
                row_xx += row[x] * x * x
                first = min(first, x if row[x] > 48 else width)
                last = max(last, x if row[x] > 48 else -1)
            mass, sum_y, sum_yy = mass + row_mass, sum_y + row_mass * y, sum_yy + row_mass * y * y
            sum_x, sum_xy, sum_xx = sum_x + row_x, sum_xy + row_x * y, sum_xx + row_xx
            if last >= 0:
                left, top, right, bottom = min(left, first), min(top, y), max(right, last), y
        if bottom < top:
            continue
        for view in range(planes.shape[1]):
            if view == by_moments:
                centre_x, centre_y = sum_x / mass, sum_y / mass
                xx, yy = sum_xx / mass - centre_x * centre_x + 0.2, sum_yy / mass - centre_y * centre_y + 0.2
                xy = sum_xy / mass - centre_x * centre_y
                slant = min(max(xy / yy, -_MAX_SLANT), _MAX_SLANT)
                across, down = (
                    _SPREAD * math.sqrt(xx - slant * (2 * xy - slant * yy)),
                    _SPREAD * math.sqrt(yy),
                )
            else:
                centre_x, centre_y, slant = (left + right) / 2, (top + bottom) / 2, 0.0
                across, down = 1.12 * (right - left + 1), 1.12 * (bottom - top + 1)
            # A narrow glyph is widened, but not all the way: a 1 must not become a block.
            fill = math.sqrt(math.sin(math.pi / 2 * min(across, down) / max(across, down)))
            step_x = across / (SIDE * (fill if across < down else 1.0))
            step_y = down / (SIDE * (1.0 if across < down else fill))
            blended[0] = blended[width + 1] = blended[width + 2] = 0
            for v in range(SIDE):
                offset = (v - (SIDE - 1) / 2) * step_y
                above = math.floor(centre_y + offset)
                if not -1 <= above < height:
                    continue
                share = centre_y + offset - above
                upper_share = np.float32((1 - share) / 255 if above >= 0 else 0)
                lower_share = np.float32(share / 255 if above + 1 < height else 0)
                upper = pixels[start + max(above, 0) * width :]
                lower = pixels[start + min(above + 1, height - 1) * width :]
                for x in range(width):
                    blended[x + 1] = upper_share * np.float32(upper[x]) + lower_share * np.float32(lower[x])
                origin = np.float32(1 + centre_x + slant * offset - (SIDE - 1) / 2 * step_x)
                line = planes[index, view, v + 1]
                for u in range(SIDE):
                    at = min(
                        max(origin + np.float32(u) * np.float32(step_x), np.float32(0)), np.float32(width + 1)
                    )
                    column = np.uint32(np.int32(at))
                    part = at - np.float32(np.int32(at))
                    line[u + 1] = blended[column] + part * (blended[column + np.uint32(1)] - blended[column])
