"""What is learnt once from a form's blank, for scans to be aligned with and compared to."""

from dataclasses import dataclass
from itertools import islice
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats, Ints
from bukva.errors import InputError
from bukva.forms.straight_page import FINE as FINE
from bukva.forms.template import Template
from bukva.imaging.files import open_pages
from bukva.imaging.ink import darkness_on, page_ink, paper_level, shrink
from bukva.layout.cells import crop, cut_cells

COARSE = 4  # pixels a mm at which pages are aligned
SEARCH = 10  # coarse pixels around its expected place in which an anchor is looked for: under half a pitch
ANCHORS = 32  # of print, and as many again of cells; more cost time and add nothing
SNAP = 1.5  # mm by which a field measured with a ruler may miss its printed cells
WIDEST_BLOT = 14  # mm; anything dark and wider is a shadow
FULL_INK = 200  # of 255: the share of the light that a ballpoint takes away
PRINT, TITLE, CELLS = range(3)  # what an anchor shows


@dataclass(frozen=True)
class Blank:
    """One page of the blank."""

    ink: Bytes  # coarse
    marks: Floats  # (n, 2) centres of solid black marks, in mm
    anchors: Ints  # (n, 5) coarse x, y, width, height and kind of the patches that pin a scan down
    unwritten: Bytes  # coarse; 0 well inside the cells, where the writing is, and 255 elsewhere
    bare: Bytes  # coarse; 255 on paper well away from all print and cells
    cells: Floats  # (n, 4) fine pixels, field after field
    borders: Floats  # (n, 2) how dark each cell's level and upright borders are
    fine: Bytes


def load_blanks(template: Template) -> list[Blank]:
    """The pages of the template's `background`, or of the blank that bukva prints for it."""
    titles: list[tuple[float, float, float, float] | None] = [None] * template.pages
    if template.background:
        pages = (page for file in template.background for page in open_pages(file))
    else:
        from bukva.forms.printing import draw_blank

        pdf, titles = draw_blank(template)
        pages = (page for page in open_pages(pdf))
    blanks = []
    for number, page in enumerate(islice(pages, template.pages), 1):
        height, width = page.grey.shape
        if not 0.9 < width / height * template.size[1] / template.size[0] < 1.1:
            raise InputError(page.file, f"its shape is not that of `page` in {template.file}")
        ink = blank_ink(page.grey, template.size)
        blanks.append(_study(ink, template, number, titles[number - 1]))
        if len(blanks[-1].anchors) < 4:
            raise InputError(page.file, "too little is printed on this blank to align scans with")
    if len(blanks) < template.pages:
        raise InputError(
            template.file, f"fields are on page {template.pages}, but `background` has {len(blanks)}"
        )
    return blanks


def blank_ink(grey: Bytes, size: tuple[float, float]) -> Bytes:
    """A blank's ink in fine pixels, turned about its middle until its lines are level: it may be a scan."""
    width, height = pixels(size, FINE)
    ink = page_ink(cast(Bytes, cv2.resize(grey, (width, height), interpolation=cv2.INTER_AREA)))
    ys, xs = np.nonzero(ink[:, ::8] > 60)
    angles = np.array(sorted(np.linspace(-3, 3, 121), key=abs))  # degrees; level wins a tie
    rows = (
        (ys + width - (8 * xs - width / 2) * np.tan(np.radians(angle)) + 0.5).astype(int) for angle in angles
    )
    if angle := angles[np.argmax([np.square(np.bincount(row)).sum() for row in rows])]:
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
        return cast(Bytes, cv2.warpAffine(ink, turn, (width, height)))
    return ink


def pixels(size: tuple[float, float], scale: int) -> tuple[int, int]:
    return round(size[0] * COARSE) * scale // COARSE, round(size[1] * COARSE) * scale // COARSE


def form_ink(grey: Bytes, scale: int, grain: int = 0) -> Bytes:
    """The ink of a scan with `scale` pixels a mm. Unlike `page_ink`, it stretches no contrast: on a form
    with little writing, that would make strokes of the paper's grain."""
    light = paper_level(shrink(shrink(grey, 2), scale // 4), 2 * WIDEST_BLOT)
    darkness = darkness_on(grey, cast(Bytes, cv2.resize(light, grey.shape[::-1])))
    low, middle = np.quantile(darkness[::9, ::9], (0.15, 0.45))
    floor = min(middle + max(3 * (middle - low), 8) + grain, FULL_INK / 2)
    gain = 255 / (FULL_INK - floor)
    return cast(Bytes, cv2.addWeighted(darkness, gain, darkness, 0, -floor * gain))


def softened(ink: Bytes) -> Bytes:
    """Coarse ink as it is compared: a pale border then counts for as much as a black pen."""
    return cast(Bytes, cv2.GaussianBlur(cv2.threshold(ink, 110, 0, cv2.THRESH_TRUNC)[1], (5, 5), 0.9))


def find_marks(ink: Bytes) -> Floats:
    """(n, 2): the centres of the most compact solid blobs in coarse ink."""
    solid = cv2.erode(cv2.compare(ink, np.array(130.0), cv2.CMP_GT), np.ones((5, 5), np.uint8))
    found = []
    for outline in cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0][:2000]:
        centre, sides, _ = cv2.minAreaRect(outline)
        short, long = sorted(sides)
        if short >= 3 and long < min(1.7 * short, 12 * COARSE):
            found.append((cv2.contourArea(outline) / long**2 * min(short, 12), *centre))
    return np.array([place[1:] for place in sorted(found, reverse=True)[:16]]).reshape(-1, 2)


def _study(ink: Bytes, template: Template, page: int, title: tuple[float, ...] | None) -> Blank:
    fields = [np.array(field.cells) * FINE - (0.5, 0.5, 0, 0) for field in template.on_page(page)]
    if template.background:
        fields = [_snapped(ink, cells) for cells in fields]
    cells = np.vstack([np.zeros((0, 4)), *fields])
    rims, inside, unwritten = np.zeros_like(ink), np.zeros_like(ink), np.full_like(ink, 255)
    for x, y, width, height in np.rint(cells).astype(int).tolist():
        cv2.rectangle(rims, (x, y), (x + width, y + height), 255, FINE)
        cv2.rectangle(inside, (x - FINE, y - FINE), (x + width + FINE, y + height + FINE), 255, -1)
        cv2.rectangle(unwritten, (x + 6, y + 6), (x + width - 6, y + height - 6), 0, -1)
    size = pixels(template.size, COARSE)
    coarse = cast(Bytes, cv2.resize(ink, size, interpolation=cv2.INTER_AREA))
    step = FINE // COARSE
    outside, unwritten = (mask[::step, ::step].copy() for mask in (~inside, unwritten))
    soft = softened(coarse)
    anchors = np.array(_print_anchors(soft, outside, title) + _cell_anchors(soft, fields), int).reshape(-1, 5)
    bare = cast(Bytes, cv2.erode(np.where(soft > 10, 0, outside).astype(np.uint8), np.ones((9, 9), np.uint8)))
    marks = (find_marks(coarse) + 0.5) / COARSE
    return Blank(
        soft,
        marks,
        anchors,
        unwritten,
        bare,
        cells,
        cut_cells(ink, cells).border,
        ink,
    )


def _snapped(ink: Bytes, cells: Floats) -> Floats:
    """The cells of one field, moved onto the borders printed near them."""
    reach = round(SNAP * FINE)
    origin = np.rint(cells[0, :2]).astype(int) - 2
    outline = np.zeros(np.ceil(cells[-1, :2] + cells[-1, 2:] - origin + 3).astype(int)[::-1], np.uint8)
    for x, y, width, height in np.rint(cells - (*origin, 0, 0)).astype(int).tolist():
        cv2.rectangle(outline, (x, y), (x + width, y + height), 255)
    left, top = origin - reach
    area = crop(ink, left, top, outline.shape[1] + 2 * reach, outline.shape[0] + 2 * reach)
    comb = outline * (np.arange(len(outline)) > 0.6 * len(outline))[:, None]
    shapes = (cv2.GaussianBlur(shape, (5, 5), 1.2) for shape in (outline, comb))
    fits = [cv2.matchTemplate(area, shape, cv2.TM_CCOEFF_NORMED) for shape in shapes]
    _, best, _, (x, y) = cv2.minMaxLoc(np.maximum(*fits))
    rounding = (np.rint(cells - (*origin, 0, 0)) - cells)[:, :2].mean(axis=0) + origin
    return cells + np.append(rounding + np.array((x, y)) - reach, (0, 0)) if best > 0.3 else cells


def _print_anchors(ink: Bytes, outside: Bytes, title: tuple[float, ...] | None) -> list[tuple[int, ...]]:
    """Patches of text and marks that have detail in both directions and stay clear of the cells."""
    width, height = 11 * COARSE, 5 * COARSE
    detail = cv2.blur(cv2.cornerMinEigenVal(ink, 5), (width, height))
    detail[cv2.blur(outside, (width, height)) < 225] = 0
    detail[:height], detail[-height:], detail[:, : width // 2], detail[:, -width // 2 :] = 0, 0, 0, 0
    found: list[tuple[int, ...]] = []
    floor = max(0.08 * float(detail.max()), 1e-6)
    while len(found) < 300 and (peak := cv2.minMaxLoc(detail))[1] > floor:
        x, y = peak[3]
        in_title = title and title[0] < x / COARSE < title[2] and title[1] < y / COARSE < title[3]
        found.append((x - width // 2, y - height // 2, width, height, TITLE if in_title else PRINT))
        detail[max(y - height, 0) : y + height, max(x - width, 0) : x + width] = 0
    return [anchor for anchor in found if anchor[4] == TITLE][:4] + _spread(
        [a for a in found if a[4] == PRINT]
    )


def _cell_anchors(ink: Bytes, fields: list[Floats]) -> list[tuple[int, ...]]:
    """Patches of up to three cells with their borders."""
    found: list[tuple[int, ...]] = []
    for cells in fields:
        for first in sorted({*range(0, len(cells) - 3, 3), max(len(cells) - 3, 0)}):
            few = cells[first : first + 3] * COARSE / FINE
            few = few if (few[-1, :2] - few[0, :2]).max() < 20 * COARSE else few[:1]
            x, y = (few[0, :2] - 4).astype(int)
            width, height = (few[-1, :2] + few[-1, 2:] + 6).astype(int) - (x, y)
            if crop(ink, x, y, width, height).std() > 2 and min(x, y) >= 0:
                found.append((x, y, width, height, CELLS))
    return _spread(found)


def _spread(anchors: list[tuple[int, ...]]) -> list[tuple[int, ...]]:
    """At most `ANCHORS` of them, each as far as can be from those before it."""
    if len(anchors) <= ANCHORS:
        return anchors
    places = np.array([complex(*anchor[:2]) for anchor in anchors])
    chosen, distances = [0], np.abs(places - places[0])
    while len(chosen) < ANCHORS:
        chosen.append(int(distances.argmax()))
        distances = np.minimum(distances, np.abs(places - places[chosen[-1]]))
    return [anchors[index] for index in chosen]
