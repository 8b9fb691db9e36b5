"""Tells apart blanks that are laid out alike, such as two variants of a test that differ in a title."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.forms import rough_placement
from bukva.forms.anchors import ENOUGH, refine
from bukva.forms.blank import Blank
from bukva.forms.frame import COARSE, corners_of, mapped, softened
from bukva.imaging.blobs import grown

ALIKE = 0.5  # the least likeness of two blanks' sketches at which one may be taken for the other
DIFFERENT = 35  # of softened ink: more than the same print differs by on two blanks


@dataclass
class Family:
    """Blanks that can be laid on each other. Its frame is that of the first, in coarse pixels."""

    members: list[int]  # indices of blanks
    matrices: list[Floats]  # from each member's frame to the family's
    spots: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # (n, 2) where members differ
    inks: Floats = field(default_factory=lambda: np.zeros((1, 0)))  # (members, n) at those spots

    def ranked(self, member: int, ink: Bytes) -> list[int]:
        """The members, the most like a page first. Its coarse `ink` is in the frame of `member`."""
        if not len(self.spots):
            return self.members
        x, y = _pixels(mapped(self.spots, np.linalg.inv(self.matrices[self.members.index(member)])), ink)
        seen = softened(ink)[y, x].astype(np.float32)
        products, squares = self.inks @ seen, np.square(self.inks).sum(axis=1)
        gains = (products / squares.clip(1)).clip(0.5, 1.3)
        return [self.members[k] for k in np.argsort(gains**2 * squares - 2 * gains * products, kind="stable")]

    def between(self, one: int, other: int) -> Floats:
        """From the frame of member `one` to that of `other`."""
        ours, theirs = (self.matrices[self.members.index(member)] for member in (one, other))
        return cast(Floats, np.linalg.inv(theirs) @ ours)

    def twins(self, member: int) -> list[int]:
        """The other members in whose print nothing differs from this one's."""
        apart = np.abs(self.inks - self.inks[self.members.index(member)]).max(axis=1, initial=0)
        return [
            other
            for other, most in zip(self.members, apart, strict=True)
            if other != member and most < DIFFERENT
        ]


def families_of(blanks: Sequence[Blank]) -> list[Family]:
    """The family of each blank."""
    families: list[Family] = []
    for index, blank in enumerate(blanks):
        for family in {id(each): each for each in families}.values():
            if (matrix := _laid_on(blank, blanks[family.members[0]])) is not None:
                family.members.append(index)
                family.matrices.append(matrix)
                break
        else:
            family = Family([index], [np.eye(3)])
        families.append(family)
    for index, family in enumerate(families):
        if family.members[0] == index and family.members[1:]:
            _find_differences(family, blanks)
    return families


def _laid_on(blank: Blank, first: Blank) -> Floats | None:
    """The matrix from `blank` to `first`, if a scan of either could be aligned with the other."""
    ours, theirs = blank.landmarks, first.landmarks
    if not (blank.template.background or first.template.background):  # drawn, so exactly in place
        alike = (
            ours.ink.shape == theirs.ink.shape and rough_placement.likeness(ours, theirs, np.eye(3)) > ALIKE
        )
        return np.eye(3) if alike else None
    page = corners_of(*theirs.ink.shape[::-1]) - 0.5
    guesses = [*rough_placement.by_edges(ours, page), *rough_placement.by_outline(ours, theirs)]
    guess = max(guesses, key=lambda each: rough_placement.likeness(ours, theirs, each), default=None)
    if guess is None or rough_placement.likeness(ours, theirs, guess) < ALIKE:
        return None
    placement = refine(blank.anchors, lambda matrix, size: _warped(theirs.ink, matrix, size), guess)
    if placement is None or placement.score < ENOUGH:
        return None
    in_place = ours.ink.shape == theirs.ink.shape and np.abs(mapped(page, placement.matrix) - page).max() < 1
    return np.eye(3) if in_place else placement.matrix


def _find_differences(family: Family, blanks: Sequence[Blank]) -> None:
    size = blanks[family.members[0]].anchors.ink.shape[::-1]
    inks, written = [], np.zeros(size[::-1], np.uint8)
    for member, matrix in zip(family.members, family.matrices, strict=True):
        anchors, back = blanks[member].anchors, np.linalg.inv(matrix)
        moved = not is_in_place(matrix)
        inks.append(_warped(anchors.ink, back, size) if moved else anchors.ink)
        inside = _warped(~anchors.unwritten, back, size) if moved else ~anchors.unwritten
        written = inside if member == family.members[0] else written & inside
    differing = (np.maximum.reduce(inks) - np.minimum.reduce(inks) > DIFFERENT).view(np.uint8)
    ys, xs = np.nonzero(grown(differing, COARSE, COARSE) & ~written)
    family.spots = np.stack([xs, ys], axis=1).astype(np.float32)
    family.inks = np.array([ink[ys, xs] for ink in inks], np.float32)


def is_in_place(matrix: Floats) -> bool:
    return bool(np.allclose(matrix, np.eye(3)))


def _warped(ink: Bytes, matrix: Floats, size: Sequence[int]) -> Bytes:
    return cast(Bytes, cv2.warpPerspective(ink, matrix, size, flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP))


def _pixels(points: Floats, picture: Bytes) -> Ints:
    return cast(Ints, np.rint(points).astype(int).clip(0, np.subtract(picture.shape[::-1], 1)).T)
