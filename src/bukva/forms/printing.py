"""Draws a template's blank as a PDF.

Scans are aligned against this drawing, so paper printed by one release is read by the next only while
the marks, the title and the labels stay where they are.
"""

import io
from collections.abc import Callable, Sequence
from itertools import cycle, islice

import numpy as np
from PIL import Image
from reportlab.lib.units import mm
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase import pdfmetrics
from reportlab.pdfbase.ttfonts import TTFont
from reportlab.pdfgen.canvas import Canvas

from bukva.alphabet import DIGITS, LETTERS
from bukva.arrays import Flags
from bukva.errors import InputError, UsageError
from bukva.forms.codes import MAX_COPIES, code_modules, new_copy_code, room_for_code
from bukva.forms.template import MAX_PAGES, Field, Rectangle, Template
from bukva.imaging.files import open_pages
from bukva.messages import Message
from bukva.resources import FONT

MARK = 4.5  # mm, the side of an alignment mark
MARK_INSET = 10.0  # mm from the paper's edge; a print at 105% keeps it
MARGIN = 20.0  # mm, where the title starts
BORDER_WIDTH = 0.2  # mm
BORDER_GREY = 0.45  # lighter than a pen, so strokes show through; dark enough for a fax
LABEL_SIZE = 3.4  # mm, the font's size
_ADVICE = "Пишите печатными заглавными буквами, по одному знаку в клетке. Образец:"
_ADVICE_WITHOUT_CELLS: tuple[tuple[str, Callable[[Field], bool]], ...] = (
    ("Пишите печатными буквами.", lambda field: field.free),
    ("Выбранный ответ закрасьте.", lambda field: field.shape == "round" or bool(field.bubbles)),
    ("Нужное слово подчеркните.", lambda field: field.shape == "word"),
)

Bounds = tuple[float, float, float, float]  # left, top, right, bottom in mm


def blank_pdf(template: Template, copies: int | None = None) -> bytes:
    """The blank form, a PDF page for each of its pages; or so many `copies`, each with a code of its own."""
    canvas = _new_canvas(template)
    if copies is None:
        for number in range(1, template.pages + 1):
            _Page(canvas, template, number).draw()
            canvas.showPage()
    else:
        _draw_copies(canvas, template, copies)
    return bytes(canvas.getpdfdata())


def _draw_copies(canvas: Canvas, template: Template, copies: int) -> None:
    if not 1 <= copies <= MAX_COPIES:
        raise UsageError(Message("printing.copies", limit=MAX_COPIES))
    rooms = []
    pages = (page for source in template.background or [blank_pdf(template)] for page in open_pages(source))
    for number, page in enumerate(islice(pages, MAX_PAGES), 1):
        rooms.append(room_for_code(page.grey, template, number))
        canvas.beginForm(f"page{number}")  # stored once, however many copies show it
        if template.background:
            canvas.drawImage(ImageReader(Image.fromarray(page.grey)), 0, 0, *np.multiply(template.size, mm))
        else:
            _Page(canvas, template, number).draw()
        canvas.endForm()
    for copy in range(1, copies + 1):
        code = new_copy_code()
        for number, room in enumerate(rooms, 1):
            canvas.doForm(f"page{number}")
            _draw_code(canvas, code_modules(code, number), f"Экз. {copy}", room, template.size[1])
            canvas.showPage()


def _new_canvas(template: Template) -> Canvas:
    if "bukva" not in pdfmetrics.getRegisteredFontNames():
        pdfmetrics.registerFont(TTFont("bukva", str(FONT)))
    size = (template.size[0] * mm, template.size[1] * mm)
    canvas = Canvas(io.BytesIO(), size, invariant=True, initialFontName="bukva")
    canvas.setTitle(template.title)
    canvas.setViewerPreference("PrintScaling", "None")
    return canvas


def _draw_code(canvas: Canvas, modules: Flags, caption: str, room: Rectangle, page_height: float) -> None:
    """The QR code across the top of `room`, and below it the copy's number, by which people sort its pages."""
    x, y, side, height = room
    canvas.scale(mm, mm)
    canvas.setFont("bukva", 2.8)
    canvas.drawCentredString(x + side / 2, page_height - y - height, caption)
    canvas.translate(x, page_height - y)
    canvas.scale(side / len(modules), -side / len(modules))
    # One path of all the dark runs: squares filled one by one show seams.
    ends = np.argwhere(np.diff(modules, axis=1, prepend=False, append=False)).reshape(-1, 4).tolist()
    canvas.addLiteral(" ".join(f"{start} {row} {stop - start} 1 re" for row, start, _, stop in ends) + " f")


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

    def draw(self) -> None:
        self.draw_marks()
        for field in self.fields:
            self.draw_cells(field)
            self.draw_label(field)
        self.draw_heading()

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
                    raise InputError(self.template.file, Message("printing.over_mark", name=field.name))
            self.canvas.rect(x, self.height - y - height, width, height, stroke=0, fill=1)
            self.taken.append(clear)

    def draw_cells(self, field: Field) -> None:
        for x, y, width, height in field.cells:
            low = self.height - y - height
            if field.shape == "round":
                self.canvas.ellipse(x, low, x + width, low + height)
            elif field.shape == "box":
                self.canvas.rect(x, low, width, height)
            for rule in range(0 if field.shape == "line" else 1, field.lines):
                level = low + rule * height / field.lines
                self.canvas.line(x, level, x + width, level)
        names = field.one_of if field.type == "choice" else [field.label] * (field.shape == "word")
        within = field.shape == "round" and all(len(name) <= 2 for name in names)
        for cell, name in zip(field.cells, cycle(field.bubbles or names), strict=False):
            if field.shape == "word":
                self.write_within(name, cell, 0.75, 0)
            elif field.bubbles or within:
                self.write_within(name, cell, 0.62, BORDER_GREY)
            else:
                x, y, width, height = cell
                spots = [(x + width + 1.5, y + height / 2, 0.0), (x + width / 2, y + height + 2.8, 0.5)]
                pitch = field.cells[1][0] - field.cells[0][0] if len(field.cells) > 1 else 0
                crowded = 0 < pitch < width + 4 + _width(name, 3)
                self.write(name, 3, [*spots[crowded:], (x + width / 2, y - 2.6, 0.5)])

    def draw_label(self, field: Field) -> None:
        if field.type == "checkbox" and field.shape == "word":  # its label is the word
            return
        left, top, right, _ = field.bounds
        middle = top + field.cells[0][3] / 2 / field.lines
        above, before, after = (left, top - 3, 0.0), (left - 2, middle, 1.0), (right + 2, middle, 0.0)
        spots = [after, before, above] if field.type == "checkbox" else [above, before, after]
        numbered = field.label.rpartition(" ")[2].isdigit() and field.name.rpartition("_")[2].isdigit()
        self.write(field.label, LABEL_SIZE, [before, *spots] if numbered else spots)

    def draw_heading(self) -> None:
        self.write(self.template.title, 7, [(MARGIN, y, 0) for y in (21, 17, 12)])
        if self.template.pages > 1:
            folio = f"Страница {self.number} из {self.template.pages}"
            self.write(folio, LABEL_SIZE, [(self.width - MARGIN, y, 1) for y in (12, self.height - 8)])
        places = (29, self.height - 30, self.height - 17)
        free = [y for y in places if self._is_free((MARGIN, y - 2, self.width - MARGIN, y + 7.5))][:1]
        fields = self.template.fields
        if not any(field.shape == "box" and not (field.free or field.bubbles) for field in fields):
            advice = (words for words, suits in _ADVICE_WITHOUT_CELLS if any(map(suits, fields)))
            self.write(" ".join(advice), 3, [(MARGIN, y, 0) for y in free])
            return
        self.write(_ADVICE, 3, [(MARGIN, y, 0) for y in free])
        samples = " ".join(LETTERS + DIGITS)
        self.write(samples, 4.4, [(MARGIN, y + 5, 0) for y in (*free, self.height - 14)])

    def write(self, text: str, size: float, spots: Sequence[tuple[float, float, float]]) -> None:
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
                    return

    def write_within(self, text: str, cell: Rectangle, share: float, grey: float) -> None:
        """Write in the middle of a cell, in a size that is this `share` of its height, or as large as fits."""
        x, y, width, height = cell
        size = min(share * height, 0.9 * width / max(_width(text, 1), 0.1))
        self.canvas.setFont("bukva", size)
        self.canvas.setFillGray(grey)
        self.canvas.drawCentredString(x + width / 2, self.height - y - height / 2 - 0.35 * size, text)
        self.canvas.setFillGray(0)

    def _is_free(self, bounds: Bounds) -> bool:
        left, top, right, bottom = bounds
        on_paper = min(left, top) >= 6 and right <= self.width - 15 and bottom <= self.height - 6
        padded = (left - 0.6, top - 0.4, right + 0.6, bottom + 0.4)
        return on_paper and not any(_meet(padded, other) for other in self.taken)
