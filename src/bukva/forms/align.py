"""Finds each form in a scan: which page of which template it is, exactly where, and whether it is whole."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import cv2
import numpy as np

from bukva.arrays import Bytes, Floats
from bukva.forms.anchors import ENOUGH, SURE, Placement, moved_fields, refine
from bukva.forms.blank import Blank
from bukva.forms.frame import COARSE, corners_of, form_ink, mapped, pixels
from bukva.forms.look_alikes import families_of, is_in_place
from bukva.forms.scanned import SHOW_THROUGH, Scanned
from bukva.forms.search import Search, View, overlap
from bukva.forms.straight_page import FINE, StraightPage
from bukva.imaging.ink import shrink
from bukva.imaging.sheet import is_blank, paper_of
from bukva.messages import Message

LOST_FIELDS = 0.2  # share of fields whose cells are not there, past which the page is another form
MOST_FORMS = 24  # on one scan
FILLS = 0.72  # a form that takes this share of its picture or sheet leaves no room for another
LEFT_OVER = 0.2  # of the print of the forms found: as much ink on the paper beside them may be one more
INKED = 60  # of 255: more than show-through
RIVALS = 3  # look-alikes that a page is compared with before its print is called another edition's
SMALLEST = 32  # pixels of a picture's shorter side


@dataclass(frozen=True)
class Aligned:
    """One form on a scan."""

    blank: Blank
    placement: Placement
    page: StraightPage
    covered: frozenset[str]  # fields whose cells are not all to be seen
    changed: float  # how much of its print is not the blank's
    doubt: str = ""
    failure: str = ""

    @property
    def corners(self) -> Floats:
        return mapped(corners_of(*pixels(self.blank.template.size, COARSE)), self.placement.matrix)

    @property
    def merit(self) -> tuple[float, ...]:
        return not self.failure, not self.changed, round(self.placement.score, 1), -self.changed


class Aligner:
    """Aligns scans with the pages of any number of blanks."""

    def __init__(self, blanks: Sequence[Blank]) -> None:
        self.blanks, self.families = blanks, families_of(blanks)
        for blank in blanks:  # found once here, and not again by each worker process
            _ = blank.landmarks.marks, blank.landmarks.outline, blank.landmarks.sketch

    def forms_in(self, grey: Bytes) -> list[Aligned | str]:
        """The forms in reading order, then why anything else there is not one. Blank paper has nothing."""
        if min(grey.shape) < SMALLEST or max(grey.shape) > SMALLEST * min(grey.shape):
            return [] if is_blank(grey) else [Message("scans.another_form")]
        scan = Scanned(grey)
        search = Search(self.blanks, scan)
        first = self._best(scan, search.quick())
        if not first and (is_blank(paper_of(grey).grey) or self._shows_through(scan)):
            return []
        if not (first := self._best(scan, search.thorough(), first)):
            return [Message("scans.another_form")]
        forms = [first]
        rest: list[Message] = []
        while (beside := _ink_beside(forms, search.whole, scan)).anywhere > LEFT_OVER:
            search = Search(self.blanks, scan, [form.corners for form in forms])
            form = self._best(scan, search.thorough(), self._best(scan, search.quick(), None, forms), forms)
            if not form or len(forms) == MOST_FORMS:
                rest = [Message("scans.left_over")] * (beside.on_sheets > LEFT_OVER)
                break
            forms.append(form)
        return [*(form.failure or form for form in _in_reading_order(forms)), *rest]

    def _shows_through(self, scan: Scanned) -> bool:
        """Whether all there is on the scan is a form's print, faint and mirrored: it is the back of the sheet."""
        if scan.darkest > SHOW_THROUGH:
            return False
        front = Search(self.blanks, Scanned(np.ascontiguousarray(scan.original[:, ::-1])))
        return any(placement.score >= ENOUGH for _, placement in front.quick())

    def _best(
        self,
        scan: Scanned,
        placements: Iterable[tuple[int, Placement]],
        best: Aligned | None = None,
        found: Sequence[Aligned] = (),
    ) -> Aligned | None:
        """The best of `best` and of what `placements` lead to, apart from those `found` before."""
        if best and best.placement.score >= SURE:
            return best
        tried = 0
        for index, placement in placements:
            for form in self._candidates(scan, index, placement):
                if all(overlap(form.corners, other.corners) < 0.5 for other in found):
                    best = form if best is None or form.merit > best.merit else best
                if best and best.placement.score >= SURE and not (best.failure or best.changed):
                    return best
            tried += bool(best and best.placement.score >= SURE)
            if tried == (1 if len(self.blanks) == 1 else RIVALS):
                break
        return best

    def _candidates(self, scan: Scanned, index: int, placement: Placement) -> Iterator[Aligned]:
        """The page placed as blank `index`, or as those of its look-alikes that are more like it."""
        family, blank = self.families[index], self.blanks[index]
        if placement.score < (ENOUGH / 2 if family.members[1:] else ENOUGH):
            return
        grey, ink = _straightened(scan, blank, placement)
        for member in family.ranked(index, ink)[:RIVALS]:
            other, matrix = self.blanks[member], family.between(member, index)
            if member == index or (
                placement.score >= SURE and is_in_place(matrix) and _same_cells(blank, other)
            ):
                if placement.score < ENOUGH:
                    continue
                form = _examined(scan, other, placement, grey, ink)
            elif (own := refine(other.anchors, scan.ink, placement.matrix @ matrix)) and own.score >= ENOUGH:
                form = _examined(scan, other, own, *_straightened(scan, other, own))
            else:
                continue
            twins = [self.blanks[twin] for twin in family.twins(member)]
            if twins and not form.doubt:
                doubt = Message("scans.twins", template=twins[0].template.file, page=twins[0].page)
                form = replace(form, doubt=doubt)
            yield form


def _same_cells(blank: Blank, other: Blank) -> bool:
    return np.array_equal(blank.borders.pieces, other.borders.pieces)


def _straightened(scan: Scanned, blank: Blank, placement: Placement) -> tuple[Bytes, Bytes]:
    """The fine grey page, and its coarse ink."""
    grey = scan.straightened(placement, (0, 0, *blank.ink.shape[::-1]))
    return grey, form_ink(shrink(grey, FINE // COARSE), COARSE)


def _examined(scan: Scanned, blank: Blank, placement: Placement, grey: Bytes, ink: Bytes) -> Aligned:
    """The page with what is missing from it, and what is printed on it that the blank lacks."""
    template, borders, words = blank.template, blank.borders, blank.words
    names = list(blank.places)
    may_fade = placement.same_print and (scan.bilevel or (bool(template.background) and borders.are_pale))
    lost = borders.lost(ink, may_fade, scan.bilevel) | ~scan.shows(placement.matrix, borders.middles)
    shares = np.bincount(borders.owners, lost, len(names)) / np.bincount(borders.owners, None, len(names))
    corners = (words.pieces[:, :2] + words.pieces[:, 2:] * each for each in corners_of(1, 1))
    shown = np.all([scan.shows(placement.matrix, each) for each in corners], axis=0)
    changes = words.changes(ink, shown, scan.bilevel)
    if placement.score < 1 or (changes > 1).any():  # writing in moved cells lies where their borders should
        shares[moved_fields(blank.anchors, ink)] = 1
    absent = np.flatnonzero(shares > (0.6 if placement.same_print else 0))
    doubt = failure = ""
    if (changes > 1).any():
        x, y = np.rint(words.middles[changes.argmax()] / COARSE).astype(int).tolist()
        doubt = Message("scans.other_print", x=x, y=y)
        title = words.pieces[:, 3] == words.pieces[:, 3].max()
        if (
            template.title
            and not template.background
            and title.sum() > 1
            and (changes[title] > 3).mean() > 0.7
        ):
            failure = Message("scans.other_title")
    if len(absent) > max(1, LOST_FIELDS * len(names)) or len(absent) == len(names) > 0:
        failure = Message("scans.cells_absent", field=names[absent[0]], count=len(absent) - 1)
    page = StraightPage(grey, blank.ink, blank.places, scan.bilevel, partial(scan.straightened, placement))
    covered = frozenset(name for name, share in zip(names, shares, strict=True) if share)
    return Aligned(blank, placement, page, covered, float(np.sum(changes > 1)), doubt, failure)


class _Beside(NamedTuple):
    """Ink beside the forms found, as shares of a form's print."""

    anywhere: float = 0  # on what is as light as paper
    on_sheets: float = 0  # in a photo, on whole sheets: not on papers that only reach into the picture


def _ink_beside(forms: list[Aligned], view: View, scan: Scanned) -> _Beside:
    """The `view` is of the whole scan."""
    taken = [form.corners for form in forms]
    if overlap(mapped(view.corners, view.matrix), taken[0]) > FILLS:
        return _Beside()
    ink, back = view.landmarks.ink, np.linalg.inv(view.matrix)
    inside, sheets = np.zeros_like(ink), np.zeros_like(ink)
    # A sheet that the form fills has only its outline's error beside it, which is desk.
    roomy = [sheet for sheet in scan.sheets if overlap(sheet, taken[0]) <= FILLS]
    for mask, shapes in ((inside, taken), (sheets, roomy)):
        for corners in shapes:
            cv2.fillConvexPoly(mask, np.rint(mapped(corners, back)).astype(np.int32), 1)
    grey = scan.warped(view.matrix, (ink.shape[1], len(ink)))
    is_light = (grey > 0.8 * cv2.mean(grey, inside)[0]).astype(np.float32)
    paper = sheets | (cv2.blur(is_light, (61, 61)) > 0.7)  # the rest may be its print
    blank = forms[0].blank.landmarks.ink
    printed = np.mean(blank > INKED) * cv2.contourArea(mapped(taken[0], back)) + 1
    away_from_edges = (
        cv2.erode(cv2.subtract(mask, inside), np.ones((17, 17), np.uint8), borderValue=0)
        for mask in (paper, sheets if scan.sheets else paper)
    )
    return _Beside(*(float(np.count_nonzero(mask[ink > INKED]) / printed) for mask in away_from_edges))


def _in_reading_order(forms: list[Aligned]) -> list[Aligned]:
    """Row by row, as the scan would lie with the first form found upright."""
    back, size = np.linalg.inv(forms[0].placement.matrix), pixels(forms[0].blank.template.size, COARSE)
    places = [np.rint(2 * mapped(form.corners, back).mean(axis=0) / size)[::-1].tolist() for form in forms]
    return [forms[index] for index in sorted(range(len(forms)), key=places.__getitem__)]
