"""Sorts pictures into the pages of one form, and works out each page's blank from its copies."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.errors import InputError
from bukva.forms.detect.printed import phrases_of
from bukva.forms.frame import pixels
from bukva.forms.register import Registrar
from bukva.forms.straight_page import FINE
from bukva.imaging.blobs import grown, opened
from bukva.imaging.files import Page
from bukva.imaging.ink import darkness_on, paper_level, shrink
from bukva.imaging.pdf import DPI
from bukva.imaging.sheet import paper_of
from bukva.messages import Message
from bukva.recognise.tables import LineReader
from bukva.regions.barcodes import find_barcodes
from bukva.regions.straighten import level_page
from bukva.runtime import announce

A4 = (210.0, 297.0)  # mm
MOST_COPIES = 7  # of one page; more change nothing
MISFIT = 0.8  # mm by which the print of two copies may differ once one is laid on the other
RULE = 3  # mm; a straight line as long is kept, though two copies do not meet on it
WIDEST_TINT = 45  # mm; anything dark and wider both ways is a shadow
SKETCH = 1500  # pixels of the longer side, at which pictures are compared
SAMPLE = 12  # phrases that are read to tell which way is up

Size = tuple[float, float]


@dataclass(frozen=True)
class FormPage:
    """One page of a form, level, at `FINE` pixels a mm."""

    size: Size
    copies: list[Bytes]  # grey; the first may be a blank
    ink: Bytes  # what they all show
    written: Bytes  # a mask of where they differ, and scraps of their writing may be left in `ink`
    barcodes: Floats  # (n, 4) in mm


def form_pages(pages: Sequence[Page], size: Size | None, read: LineReader) -> list[FormPage]:
    """The form's pages in the order in which they first come. A stray page among many copies is left out."""
    papers = [paper_of(page.grey) for page in pages]
    # The sharpest scan of a page is its model, since photos are bent.
    waiting = sorted(
        range(len(pages)),
        key=lambda at: (papers[at].corners is not None, -_sharpness(papers[at].grey)),
    )
    found: list[tuple[list[int], FormPage]] = []
    while waiting:
        first = waiting.pop(0)
        grey = papers[first].grey
        own = size or (found[0][1].size if found else _paper_size(pages[first], grey))
        grey = _upright(_levelled(grey), max(own), read)
        if not size and (grey.shape[1] > len(grey)) != (own[0] > own[1]):
            own = own[::-1]
        members, copies = [first], [fine(grey, own)]
        registrar = Registrar(copies[0], own) if waiting else None
        for other in waiting:
            if registrar and (copy := registrar.laid_over(pages[other].grey)) is not None:
                members.append(other)
                copies = [*copies, copy][:MOST_COPIES]
        waiting = [other for other in waiting if other not in members]
        barcodes = find_barcodes(grey) * np.tile(np.divide(own, grey.shape[::-1]), 2)
        found.append((members, FormPage(own, copies, *_common_ink(copies), barcodes)))
    most = max(found, key=lambda group: len(group[0]))
    kept = []
    for members, page in sorted(found, key=lambda group: min(group[0])):
        if 2 * len(members) >= len(most[0]) and page.size == most[1].size:
            kept.append(page)
        else:
            for member in members:
                announce.tell(Message("detect.left_out", file=pages[member].file, page=pages[member].number))
    return kept


def _paper_size(page: Page, paper: Bytes) -> Size:
    """A PDF states its size. A picture is taken to be as long as A4, and to be A4 if it nearly is."""
    sides = np.array(paper.shape[::-1]) * 25.4 / DPI
    if Path(page.file).suffix.lower() != ".pdf" or paper.shape != page.grey.shape or sides.max() > 600:
        sides *= A4[1] / sides.max()
        if abs(sides.min() / A4[0] - 1) < (0.01 if paper.shape == page.grey.shape else 0.08):
            sides[sides.argmin()] = A4[0]
    width, height = (round(side, 0 if abs(side - round(side)) < 0.15 else 1) for side in sides.tolist())
    if min(width, height) < 50:
        raise InputError(page.file, Message("detect.page_shape", width=width, height=height))
    return width, height


def fine(grey: Bytes, size: Size) -> Bytes:
    width, height = pixels(size, FINE)
    method = cv2.INTER_AREA if grey.shape[1] > width else cv2.INTER_CUBIC
    return np.asarray(cv2.resize(grey, (width, height), interpolation=method), np.uint8)


def _levelled(grey: Bytes) -> Bytes:
    """The page without skew or perspective, in the same frame."""
    if (sheet := level_page(grey)) is None:
        return grey
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32) * np.array(grey.shape[::-1], np.float32)
    level = cv2.perspectiveTransform(corners[None], np.linalg.inv(sheet.to_picture))[0]
    level = (level - level.mean(axis=0)) * np.sqrt(grey.size / cv2.contourArea(level)) + corners.mean(axis=0)
    matrix = cv2.getPerspectiveTransform(corners, level.astype(np.float32))
    flat = cv2.warpPerspective(grey, matrix, grey.shape[::-1], None, cv2.INTER_CUBIC, cv2.BORDER_REPLICATE)
    flat = np.asarray(flat, np.uint8)
    return (
        flat if _levelness(flat) > 1.03 * _levelness(grey) else grey
    )  # a page that was never on paper is level as it is


def _levelness(grey: Bytes) -> float:
    """How abruptly the ink changes from row to row, and from column to column."""
    small = cv2.GaussianBlur(shrink(grey, max(grey.shape) // SKETCH), (5, 5), 1)
    return sum(float(np.square(np.diff(small.mean(axis=axis))).sum()) for axis in (0, 1))


def _sharpness(grey: Bytes) -> float:
    ratio = SKETCH / max(grey.shape)
    small = cv2.resize(grey, None, fx=ratio, fy=ratio, interpolation=cv2.INTER_AREA)
    return float(np.quantile(np.abs(cv2.Laplacian(small, cv2.CV_16S)[::2, ::2]), 0.995) / (small.mean() + 1))


def _upright(grey: Bytes, length: float, read: LineReader) -> Bytes:
    """The page turned so that its print reads best."""
    scale = length / max(grey.shape)
    ink = ink_of(fine(grey, (grey.shape[1] * scale, len(grey) * scale)))
    merits = []
    for turns in range(2):
        turned = np.ascontiguousarray(np.rot90(ink, turns))
        crops = [crop for _, crop, _ in phrases_of(turned) if 3 < crop.shape[1] / len(crop) < 30]
        crops = crops[:: 1 + len(crops) // SAMPLE]
        for way in (crops, [np.ascontiguousarray(crop[::-1, ::-1]) for crop in crops]):
            letters = [one for reading in read(way, None) for one in reading.characters if one.text.isalpha()]
            merits.append(sum(one.confidence**4 for one in letters))
    merits[0] = 1.2 * merits[0] + 3  # most pages come the right way up
    return np.ascontiguousarray(np.rot90(grey, (0, 2, 1, 3)[int(np.argmax(merits))]))


def ink_of(grey: Bytes) -> Bytes:
    """The ink of a fine page. Unlike `page_ink`, it keeps the palest dots and tints."""
    light = paper_level(shrink(grey, FINE // 2), 2 * WIDEST_TINT)
    darkness = darkness_on(grey, np.asarray(cv2.resize(light, grey.shape[::-1]), np.uint8))
    paper, full = np.quantile(darkness[::5, ::5], (0.35, 0.998))
    gain = 255 / max(full - paper, 100)
    return np.asarray(cv2.addWeighted(darkness, gain, darkness, 0, -paper * gain), np.uint8)


def _common_ink(copies: list[Bytes]) -> tuple[Bytes, Bytes]:
    """The first copy's ink, patched from the others wherever it has what they lack; and a mask of the patches."""
    ink, *others = map(ink_of, copies)
    if not others:
        return ink, np.zeros_like(ink)
    reach, rank = 2 * MISFIT * FINE, len(others) // 4  # of many, the palest may be faulty
    near = np.sort([grown(other, reach, reach) for other in others], axis=0)[rank]
    written = grown((ink > 4 * near.astype(np.int16) + 30).view(np.uint8), 2 * reach, 2 * reach)
    patch = np.minimum(np.sort([grown(other, 3, 3) for other in others], axis=0)[rank], ink)
    rules = np.maximum(opened(ink, 1, RULE * FINE), opened(ink, RULE * FINE, 1))
    return np.where(written, np.maximum(patch, np.minimum(rules, near)), ink), written
