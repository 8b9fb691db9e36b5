"""The pages of a PDF as grey pictures."""

import threading
from pathlib import Path

import numpy as np
import pypdfium2
from pypdfium2 import raw

from bukva.arrays import Bytes
from bukva.imaging.decode import check_size
from bukva.messages import Message

DPI = 300
_LARGEST_PAPER = 1250  # points, a little over A3's length
_SMALLEST_PHOTO = 1000  # pixels; a coarser picture that fills a page is a backdrop to its text
_pdfium = threading.RLock()  # PDFium allows one call at a time in a process, even on different documents


class PdfPages:
    """An open PDF, rendered a page at a time."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        with _pdfium:
            try:
                document = pypdfium2.PdfDocument(source)
            except pypdfium2.PdfiumError as error:
                locked = error.err_code in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY)
                raise ValueError(
                    Message("pictures.locked_pdf") if locked else Message("pictures.damaged_pdf")
                ) from error
            self.count = len(document)
            document.close()

    def load(self, index: int) -> Bytes:
        # PDFium keeps what it has parsed until the document closes, so each page opens its own.
        with _pdfium:
            document = pypdfium2.PdfDocument(self._source)
            try:
                document.init_forms()  # or text typed into form fields is not drawn
                page = document[index]
                scale = _scale(page)
                check_size(*(side * scale for side in page.get_size()))
                # The renderer rounds up; a hair less keeps a 300 dpi scan pixel for pixel.
                bitmap = page.render(scale=scale * (1 - 1e-6), grayscale=True)
                grey = np.array(bitmap.to_numpy(), np.uint8).reshape(bitmap.height, bitmap.width)
                bitmap.close()
                return grey
            finally:
                document.close()


def _scale(page: pypdfium2.PdfPage) -> float:
    """Pixels a point. A photo saved as a PDF makes a page a metre long, and is read at its own size."""
    width, height = page.get_size()
    photos = []
    if max(width, height) > _LARGEST_PAPER:
        for picture in page.get_objects([raw.FPDF_PAGEOBJ_IMAGE]):
            left, bottom, right, top = picture.get_bounds()
            pixels = max(picture.get_px_size())
            if (right - left) * (top - bottom) > width * height / 2 and pixels >= _SMALLEST_PHOTO:
                photos.append(pixels / min(max(right - left, top - bottom), max(width, height)))
    return float(min(max(photos, default=np.inf), DPI / 72))
