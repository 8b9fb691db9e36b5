"""What is learnt once from a form's blank, for scans to be aligned with and compared to."""

from dataclasses import dataclass
from itertools import islice
from typing import cast

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.errors import InputError
from bukva.forms.anchors import choose_anchors
from bukva.forms.blank_answers import rub_out_answers
from bukva.forms.borders import Borders, study_borders
from bukva.forms.frame import around, cut_out, draw_borders, has_borders, pixels, whole
from bukva.forms.printed_words import PrintedWords, study_words
from bukva.forms.rough_placement import BLANK_MARKS, Landmarks
from bukva.forms.search import Sought
from bukva.forms.straight_page import FINE
from bukva.forms.template import Field, Template
from bukva.imaging.files import open_pages
from bukva.imaging.ink import page_ink, shrink
from bukva.messages import Message

SNAP = 1.5  # mm by which a field measured with a ruler may miss its printed cells


@dataclass(frozen=True)
class Blank(Sought):
    """One page of a template's blank."""

    template: Template
    page: int
    ink: Bytes  # fine
    places: dict[str, Floats]  # of each field, its cells in fine pixels
    borders: Borders
    words: PrintedWords


def load_blanks(template: Template) -> list[Blank]:
    """The pages of the template's `background`, or of the blank that bukva prints for it."""
    if template.background:
        pages = (page for file in template.background for page in open_pages(file))
    else:
        from bukva.forms.printing import blank_pdf

        pages = (page for page in open_pages(blank_pdf(template)))
    blanks = []
    for number, page in enumerate(islice(pages, template.pages), 1):
        height, width = page.grey.shape
        if not 0.9 < width / height * template.size[1] / template.size[0] < 1.1:
            raise InputError(page.file, Message("scans.blank_shape", template=template.file))
        ink = blank_ink(page.grey, template.size) if template.background else ~_fine(page.grey, template.size)
        blanks.append(_study(ink, template, number))
        if len(blanks[-1].anchors.boxes) < 4:
            raise InputError(page.file, Message("scans.bare_blank"))
    if len(blanks) < template.pages:
        raise InputError(template.file, Message("scans.few_pages", page=template.pages, count=len(blanks)))
    return blanks


def blank_ink(grey: Bytes, size: tuple[float, float]) -> Bytes:
    """A blank's ink in fine pixels, turned about its middle until its lines are level: it may be a scan."""
    width, height = pixels(size, FINE)
    ink = page_ink(_fine(grey, size))
    ys, xs = np.nonzero(ink[:, ::16] > 60)
    angles = np.array(sorted(np.linspace(-3, 3, 121), key=abs))  # degrees; level wins a tie
    rows = (
        (ys + width - (16 * xs - width / 2) * np.tan(np.radians(angle)) + 0.5).astype(int) for angle in angles
    )
    if angle := angles[np.argmax([np.square(np.bincount(row)).sum() for row in rows])]:
        turn = cv2.getRotationMatrix2D((width / 2, height / 2), angle, 1)
        return cast(Bytes, cv2.warpAffine(ink, turn, (width, height)))
    return ink


def _fine(grey: Bytes, size: tuple[float, float]) -> Bytes:
    """Sampled as a scan is, which is several times quicker than averaging at an odd ratio."""
    width, height = pixels(size, FINE)
    return cast(Bytes, cv2.resize(shrink(grey, int(grey.shape[1] / width + 0.3)), (width, height)))


def _study(ink: Bytes, template: Template, page: int) -> Blank:
    fields = [(field, np.array(field.cells) * FINE - (0.5, 0.5, 0, 0)) for field in template.on_page(page)]
    was_filled = False
    if template.background:
        fields = [(field, _snapped(ink, field, cells)) for field, cells in fields]
        was_filled = rub_out_answers(ink, fields)
    coarse = shrink(ink, 2)
    return Blank(
        Landmarks(coarse, BLANK_MARKS),
        choose_anchors(coarse, fields),
        template,
        page,
        ink,
        {field.name: cells for field, cells in fields},
        study_borders(coarse, fields),
        study_words(coarse, fields, was_filled),
    )


def _snapped(ink: Bytes, field: Field, cells: Floats) -> Floats:
    """The cells of one field, moved onto the borders printed near them."""
    if not has_borders(field):
        return cells
    reach = round(SNAP * FINE)
    left, top, width, height = around(cells, 0.3)
    outline, local = np.zeros((height, width), np.uint8), cells - (left, top, 0, 0)
    draw_borders(outline, field, local)
    area = cut_out(ink, left - reach, top - reach, width + 2 * reach, height + 2 * reach)
    if field.shape == "line":  # nothing tells where along a rule the field starts
        rule = round(local[0, 1] + local[0, 3])
        rows = area[rule : rule + 2 * reach + 1].mean(axis=1)
        darkest = int(cv2.blur(rows, (1, 3)).argmax())
        is_rule = rows[darkest] > 25 + 2 * np.median(rows)
        return cells + np.array((0.0, darkest - reach, 0, 0)) if is_rule else cells
    most = np.zeros((2 * reach + 1,) * 2, np.float32)
    for comb in (False, True):  # a comb has only the lower part of each cell
        outline[: int(0.6 * height) * comb] = 0
        fits = cv2.matchTemplate(area, cv2.GaussianBlur(outline, (5, 5), 1.2), cv2.TM_CCOEFF_NORMED)
        most = np.maximum(most, fits)
        if most.max() > 0.7:
            break
    _, best, _, (x, y) = cv2.minMaxLoc(most)
    rounding = (whole(local) - local)[:, :2].mean(axis=0)
    return cells + np.append(rounding + np.array((x, y)) - reach, (0, 0)) if best > 0.3 else cells
