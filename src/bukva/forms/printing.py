"""Draws a template's blank as a PDF.

Scans are aligned against this drawing, so paper printed by one release is read by the next only while
the marks, the title and the labels stay where they are.
"""

import io
from collections.abc import Sequence

from reportlab.lib.units import mm
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from bukva.alphabet import DIGITS, LETTERS
from bukva.errors import InputError
from bukva.forms.template import MAX_PAGES, Field, Template
from bukva.resources import FONT

MARK = 4.5  # mm, the side of an alignment mark
MARK_INSET = 10.0  # mm from the paper's edge; a print at 105% keeps it
MARGIN = 20.0  # mm, where the title starts
BORDER_WIDTH = 0.2  # mm
BORDER_GREY = 0.45  # lighter than a pen, so strokes show through; dark enough for a fax
LABEL_SIZE = 3.4  # mm, the font's size
_ADVICE = "Пишите печатными заглавными буквами, по одному знаку в клетке. Образец:"

Bounds = tuple[float, float, float, float]  # left, top, right, bottom in mm


def blank_pdf(template: Template) -> bytes:
    """The blank form, a PDF page for each of its pages."""
    return draw_blank(template)[0]


def draw_blank(template: Template) -> tuple[bytes, list[Bounds | None]]:
    """The PDF, and where the title is on each page."""
    if "bukva" not in pdfmetrics.getRegisteredFontNames():
        pdfmetrics.registerFont(TTFont("bukva", str(FONT)))
    stream = io.BytesIO()
    size = (template.size[0] * mm, template.size[1] * mm)
    canvas = Canvas(stream, size, invariant=True, initialFontName="bukva")
    canvas.setTitle(template.title)
    canvas.setViewerPreference("PrintScaling", "None")
    titles = []
    for number in range(1, template.pages + 1):
        page = _Page(canvas, template, number)
        page.draw_marks()
        for field in page.fields:
            page.draw_field(field)
        titles.append(page.draw_heading())
        canvas.showPage()
    canvas.save()
    return stream.getvalue(), titles


def _meet(one: Bounds, other: Bounds) -> bool:
    return one[0] < other[2] and other[0] < one[2] and one[1] < other[3] and other[1] < one[3]


def _width(text: str, size: float) -> float:
    return float(pdfmetrics.stringWidth(text, "bukva", size))


class _Page:
    """One page being drawn, in mm from its top left corner. Text goes wherever there still is room."""

    def __init__(self, canvas: Canvas, template: Template, number: int) -> None:
        self.canvas, self.template, self.number = canvas, template, number
        self.width, self.height = template.size
        self.fields = template.on_page(number)
        self.taken = [(x, y, x + w, y + h) for field in self.fields for x, y, w, h in field.cells]
        canvas.scale(mm, mm)
        canvas.setLineWidth(BORDER_WIDTH)
        canvas.setStrokeGray(BORDER_GREY)

    def draw_marks(self) -> None:
        """Eight squares that no turn maps onto themselves, and a bar whose place tells the page."""
        left, right = MARK_INSET, self.width - MARK_INSET - MARK
        span = self.height - 2 * MARK_INSET - MARK
        places = [(left, share) for share in (0, 0.25, 0.62, 1)] + [(right, s) for s in (0, 0.52, 0.87, 1)]
        shapes = [(x, MARK_INSET + share * span, MARK, MARK) for x, share in places]
        if self.template.pages > 1:
            slot = 0.4 * span / MAX_PAGES
            shapes.append((right, MARK_INSET + 0.07 * span + slot * (self.number * 7 % MAX_PAGES), MARK, 1.2))
        for x, y, width, height in shapes:
            clear = (x - 0.5, y - 0.5, x + width + 0.5, y + height + 0.5)
            for field in self.fields:
                if _meet(clear, field.bounds):
                    cause = (
                        f"field {field.name!r} overlaps an alignment mark: keep 15 mm from the page's edges"
                    )
                    raise InputError(self.template.file, cause)
            self.canvas.rect(x, self.height - y - height, width, height, stroke=0, fill=1)
            self.taken.append(clear)

    def draw_field(self, field: Field) -> None:
        for x, y, width, height in field.cells:
            self.canvas.rect(x, self.height - y - height, width, height)
        left, top, right, _ = field.bounds
        middle = top + field.cells[0][3] / 2
        if field.type == "choice":
            for (x, y, width, height), name in zip(field.cells, field.one_of, strict=True):
                level = y + height / 2
                spots = [(x + width + 1.5, level, 0.0), (x + width / 2, y + height + 2.8, 0.5)]
                crowded = len(field.cells) > 1 and 0 < field.cells[1][0] - left < width + 4 + _width(name, 3)
                self.write(name, 3, [*spots[crowded:], (x + width / 2, y - 2.6, 0.5)])
        above, before, after = (left, top - 3, 0.0), (left - 2, middle, 1.0), (right + 2, middle, 0.0)
        spots = [after, before, above] if field.type == "checkbox" else [above, before, after]
        numbered = field.label.rpartition(" ")[2].isdigit() and field.name.rpartition("_")[2].isdigit()
        self.write(field.label, LABEL_SIZE, [before, *spots] if numbered else spots)

    def draw_heading(self) -> Bounds | None:
        title = self.write(self.template.title, 7, [(MARGIN, y, 0) for y in (21, 17, 12)])
        if self.template.pages > 1:
            folio = f"Страница {self.number} из {self.template.pages}"
            self.write(folio, LABEL_SIZE, [(self.width - MARGIN, y, 1) for y in (12, self.height - 8)])
        places = (29, self.height - 30, self.height - 17)
        free = [y for y in places if self._is_free((MARGIN, y - 2, self.width - MARGIN, y + 7.5))][:1]
        self.write(_ADVICE, 3, [(MARGIN, y, 0) for y in free])
        samples = " ".join(LETTERS + DIGITS)
        self.write(samples, 4.4, [(MARGIN, y + 5, 0) for y in (*free, self.height - 14)])
        return title

    def write(self, text: str, size: float, spots: Sequence[tuple[float, float, float]]) -> Bounds | None:
        """Write at the first free spot, smaller if need be. A spot is x, middle y, and 0 to 1 to align."""
        text = " ".join(text.split())
        for scale in (1, 0.85, 0.7, 0.55, 0.4) if text else ():
            width, half = _width(text, size * scale), 0.5 * size * scale
            for x, y, alignment in spots:
                left = x - alignment * width
                bounds = (left, y - half, left + width, y + half)
                if self._is_free(bounds):
                    self.canvas.setFont("bukva", size * scale)
                    self.canvas.drawString(left, self.height - y - 0.7 * half, text)
                    self.taken.append(bounds)
                    return bounds
        return None

    def _is_free(self, bounds: Bounds) -> bool:
        left, top, right, bottom = bounds
        on_paper = min(left, top) >= 6 and right <= self.width - 15 and bottom <= self.height - 6
        padded = (left - 0.6, top - 0.4, right + 0.6, bottom + 0.4)
        return on_paper and not any(_meet(padded, other) for other in self.taken)
