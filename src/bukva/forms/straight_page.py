"""A scanned page laid exactly on its blank: what the readers of fields are given."""

from dataclasses import dataclass

from bukva.arrays import Bytes, Floats

FINE = 8  # pixels a mm of a straightened page: about 200 dpi


@dataclass(frozen=True)
class StraightPage:
    """Turn, perspective and the paper's bend are taken out, so both pictures agree to a pixel or two."""

    grey: Bytes  # the whole page as scanned, shadows and all
    blank_ink: Bytes  # what is printed on the blank: 0 for paper, 255 for black
    places: dict[str, Floats]  # of each field, (n, 4): x, y, width, height along its cells' borders
    bilevel: bool = False  # the scan was black and white only, like a fax
    dithered: bool = False  # and showed grey as scattered dots
