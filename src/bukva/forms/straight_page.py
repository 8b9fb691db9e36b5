"""A scanned page laid exactly on its blank: what the readers of fields are given."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import cast

import cv2

from bukva.arrays import Bytes, Floats

FINE = 8  # pixels a mm of a straightened page: about 200 dpi


@dataclass(frozen=True)
class StraightPage:
    """Turn, perspective and the paper's bend are taken out, so both pictures agree to a pixel or two."""

    grey: Bytes  # the whole page as scanned, shadows and all
    blank_ink: Bytes  # what is printed on the blank: 0 for paper, 255 for black
    places: dict[str, Floats]  # of each field, (n, 4): x, y, width, height along its cells' borders
    bilevel: bool = False  # the scan was black and white only, like a fax
    resample: Callable[[Sequence[float], float], Bytes] | None = None  # `closer`, from the scan's own pixels

    def closer(self, box: Sequence[float], scale: float) -> Bytes:
        """The x, y, width and height `box` of `grey` at `scale` pixels a mm, with all the detail of the scan."""
        if self.resample:
            return self.resample(box, scale)
        part = cv2.getRectSubPix(
            self.grey, [round(side) for side in box[2:]], (box[0] + box[2] / 2, box[1] + box[3] / 2)
        )
        return cast(Bytes, cv2.resize(part, None, fx=scale / FINE, fy=scale / FINE))
