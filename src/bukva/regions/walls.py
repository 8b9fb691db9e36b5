"""A page's straight lines, solid, dotted or the edge of a tint, and the holes that they enclose."""

from dataclasses import dataclass

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.imaging.blobs import Blobs, closed, grown, opened, quantile
from bukva.runtime.compiled import kernel

# Lengths are in pixels of a page at about 150 dpi.
SHORTEST = 15  # a wall: the side of the smallest tick box, and longer than the strokes of small print
THICKEST = 9  # a wall; anything thicker is a tint or a word
DOT = 5  # the thickest dot or dash
DASH = 9  # the longest upright dash; a column of ones is no rule
SHORTEST_DOTTED = 19  # a wall of at least three dots
DOT_GAP = 13  # between the dots of a line, at most
HALF_WALL = 2  # from a hole's edge to the middle of its wall
STROKE = 70  # ink; what is paler may be a dotted line that a coarse scan has blurred
FAINTEST = 5  # ink by which a wall stands out of clean paper
LETTER = 85  # mean ink over a box and its walls, above which it is only the inside of a letter
RECTANGULAR = 0.92  # share of its rectangle that a hole's hull fills; a circle's fills 0.79

_LEVEL_THIRDS = np.array([[(at / 3, y), ((at + 1) / 3, y)] for at in range(3) for y in (0, 1)])
_THIRDS = np.vstack([_LEVEL_THIRDS, _LEVEL_THIRDS[..., ::-1]])  # their ends, in a box of 1 x 1


@dataclass(frozen=True)
class Walls:
    """Masks of the level and the upright lines."""

    ink: Bytes
    sharp: Bytes  # the ink without its tints
    level: Bytes
    upright: Bytes
    joined: Bytes  # both, lengthened to meet at corners
    inked: Bytes  # these and all other ink, such as a comb's short teeth or a wall that writing runs along

    @classmethod
    def of(cls, ink: Bytes) -> "Walls":
        soft = np.asarray(cv2.GaussianBlur(ink, (3, 3), 0.7), np.uint8)
        blobs = Blobs.of(ink, STROKE)
        widths, heights = blobs.boxes[:, 2:].T
        tints = opened(soft, SHORTEST, SHORTEST)
        sharp = np.asarray(cv2.subtract(ink, tints), np.uint8)
        soft = soft - tints
        inked = ((soft > grown(soft, 3, 3) // 3) & (soft > 2 * FAINTEST)).view(np.uint8)
        # A dot stays a dot beside a stroke, whose own blurred edge has no peaks.
        peaks = (sharp == grown(sharp, 3, 3)) & (sharp > STROKE // 3)
        specks = grown(
            (peaks > grown(blobs.mask_of(np.maximum(widths, heights) > DOT), 3, 3)).view(np.uint8), 3, 3
        )
        masks, dotted, joined, linked = [], [], np.zeros_like(ink), np.zeros_like(ink)
        for way, strokes in (((0, 1), heights > DOT), ((1, 0), (widths > DOT) | (heights > DASH))):
            along, across = np.array(way), 1 - np.array(way)
            dots = closed(soft * (specks | (1 - grown(blobs.mask_of(strokes), 5, 5))), *along * DOT_GAP)
            solid, bridged = _ridges(ink, along, SHORTEST), _ridges(dots, along, SHORTEST_DOTTED)
            floor = FAINTEST + 3 * int(quantile(bridged[::7, ::7], 0.6))  # above the paper's grain
            # A line is nearly the darkest thing near it, unlike the haze along a word.
            lines = (solid > floor) & (solid > grown(sharp, *across * 3) // 4)
            lines |= grown(tints, *across * 5) - tints > 3 * floor
            faint = ((bridged > floor) & (bridged > grown(bridged, *across * 5) // 3)).view(np.uint8)
            masks.append(closed(opened(lines.view(np.uint8), *along * SHORTEST) | faint, *along * THICKEST))
            dotted.append(faint & (soft < bridged // 2))
            inked &= soft > floor
            linked |= masks[-1] | ((dots > grown(dots, *across * 5) // 3) & (dots > 2 * floor))
            joined |= grown(masks[-1], *along * 5) | grown(dotted[-1], *along * DOT_GAP)
        near_ink = closed(inked, 3, 3)
        for along, mask, gaps in zip(np.eye(2)[::-1], masks, dotted, strict=True):  # corners are often open
            joined |= grown(mask, *along * 2 * DOT_GAP) & near_ink
            joined |= grown(gaps, *along * 3 * DOT_GAP) & closed(joined, *along * DOT_GAP)
        return cls(np.ascontiguousarray(ink), sharp, masks[0], masks[1], joined, inked | linked)

    def real(self, boxes: Floats) -> Floats:
        """Those of `boxes` that have some ink in each third of each wall, and are not the strokes of letters."""
        size = boxes[:, None, 2:]
        reach = 3 + size[..., ::-1] / 150  # paper bends
        low, high = (boxes[:, None, :2] + size * _THIRDS[:, end] for end in (0, 1))
        across = (_THIRDS[:, 0] == _THIRDS[:, 1]) * reach
        walled = means(self.ink, low - across, high + across).min(axis=1) > 1
        small = walled & (boxes[:, 2:].max(axis=1) <= 4 * SHORTEST)
        corners = boxes[small, :2]
        walled[small] = means(self.sharp, corners - 1, corners + boxes[small, 2:] + 1) < LETTER
        return np.asarray(boxes[walled])

    def nets(self) -> list[tuple[Floats, Floats]]:
        """For each connected net of walls, its holes, and the holes that it has once its open sides are closed."""
        outlines, family = cv2.findContours(self.joined, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
        if not outlines:
            return []
        nets = []
        for outer in np.flatnonzero(family[0, :, 3] < 0).tolist():
            inner, child = [], family[0, outer, 2]
            while child >= 0:
                inner.append(outlines[child])
                child = family[0, child, 0]
            bays = _bays(outlines[outer])
            if inner or bays:
                holes, sides = self.real(_rectangles(inner)), _rectangles(bays)
                tiled = np.vstack([holes, sides])[:, 2:].prod(axis=1).sum()
                nets.append(
                    (
                        holes,
                        sides if tiled > 0.8 * np.prod(cv2.boundingRect(outlines[outer])[2:]) else sides[:0],
                    )
                )
        return nets


def means(picture: Bytes, low: Floats | Ints, high: Floats | Ints) -> Floats:
    """The mean of a picture between each pair of corners, x and y."""
    edges = np.rint(np.concatenate([low, high], axis=-1)).astype(np.int64).clip(0)
    return _means(picture, edges.reshape(-1, 4)).reshape(low.shape[:-1])


@kernel
def _means(picture: Bytes, edges: Ints) -> Floats:
    found = np.empty(len(edges))
    for box in range(len(edges)):
        part, total = picture[edges[box, 1] : edges[box, 3], edges[box, 0] : edges[box, 2]], 0
        for y in range(part.shape[0]):
            for x in range(part.shape[1]):
                total += part[y, x]
        found[box] = total / max(part.size, 1)
    return found


def _ridges(ink: Bytes, along: Ints, length: int) -> Bytes:
    """How far the ink that runs on for `length` in the direction `along` stands out from its sides."""
    long = opened(ink, *along * length)
    return long - opened(long, *(1 - along) * THICKEST)


def _bays(outline: np.ndarray) -> list[np.ndarray]:
    """The bays of a large net: the outer cells of a table that is cropped, or printed with no frame."""
    left, top, width, height = cv2.boundingRect(outline)
    if width < 8 * SHORTEST or height < 3 * SHORTEST:
        return []
    hull = cv2.convexHull(outline)
    if cv2.contourArea(outline) > 0.97 * cv2.contourArea(hull):
        return []
    net = np.zeros((height, width), np.uint8)
    cv2.drawContours(net, [outline], 0, 1, cv2.FILLED, offset=(-left, -top))
    cv2.rectangle(net, (0, 0), (width - 1, height - 1), 1, SHORTEST)
    found = cv2.findContours(net, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE, offset=(left, top))[0]
    return [hole for hole in found if cv2.contourArea(hole, oriented=True) > 0]


def _rectangles(holes: list[np.ndarray]) -> Floats:
    """(n, 4) x, y, width and height, along the middles of their walls, of the holes with square corners."""
    boxes = []
    for hole in holes:
        (x, y), (width, height), angle = cv2.minAreaRect(hole)
        if min(width, height) + 2 * HALF_WALL >= SHORTEST and abs((angle + 45) % 90 - 45) < 5:
            if round(angle / 90) % 2:
                width, height = height, width
            if cv2.contourArea(cv2.convexHull(hole)) > RECTANGULAR * width * height:
                boxes.append((x - width / 2, y - height / 2, width, height))
    return np.asarray(
        np.array(boxes).reshape(-1, 4) + np.array([-1, -1, 2, 2]) * (HALF_WALL - 0.5) + [0.5, 0.5, 0, 0]
    )
