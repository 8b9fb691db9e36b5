"""Lays one copy of a form on another, with no template."""

from itertools import chain
from typing import cast

import cv2

from bukva.arrays import Bytes
from bukva.forms.anchors import ANCHORS, SURE, choose_anchors
from bukva.forms.frame import COARSE, pixels, scaling
from bukva.forms.rough_placement import BLANK_MARKS, Landmarks
from bukva.forms.scanned import Scanned
from bukva.forms.search import Search, Sought
from bukva.forms.straight_page import FINE

SHARED = 0.35  # of the anchors must be found: the rest may lie on the reference's own handwriting


class Registrar:
    """Brings other copies into the frame of `reference`: a flat grey page of `size` mm, filled in or not."""

    def __init__(self, reference: Bytes, size: tuple[float, float]) -> None:
        self.shape, self.size = reference.shape, size
        width, height = pixels(size, COARSE)
        ink = Scanned(reference).ink(scaling(self.shape[1] / width, self.shape[0] / height), (width, height))
        self.sought = Sought(Landmarks(ink, BLANK_MARKS), choose_anchors(ink, [], 3 * ANCHORS))

    def laid_over(self, grey: Bytes) -> Bytes | None:
        """A scan or photo of another copy, in any turn, pixel for pixel like the reference; None for another form."""
        scan, best = Scanned(grey), None
        search = Search([self.sought], scan)
        for _, placement in chain(search.quick(), search.thorough()):
            best = placement if best is None or placement.score > best.score else best
            if best.score >= SURE:
                break
        if best is None or best.score < SHARED:
            return None
        page = scan.straightened(best, (0, 0, *pixels(self.size, FINE)), self.shape[1] / self.size[0])
        return page if page.shape == self.shape else cast(Bytes, cv2.resize(page, self.shape[::-1]))
