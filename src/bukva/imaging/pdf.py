"""The pages of a PDF as grey pictures."""

import threading
from pathlib import Path

import numpy as np
import pypdfium2

from bukva.arrays import Bytes
from bukva.imaging.decode import check_size

DPI = 300
_pdfium = threading.RLock()  # PDFium allows one call at a time in a process, even on different documents


class PdfPages:
    """An open PDF, rendered a page at a time."""

    def __init__(self, source: Path | bytes) -> None:
        self._source = source
        with _pdfium:
            document = pypdfium2.PdfDocument(source)
            self.count = len(document)
            document.close()

    def load(self, index: int) -> Bytes:
        # PDFium keeps what it has parsed until the document closes, so each page opens its own.
        with _pdfium:
            document = pypdfium2.PdfDocument(self._source)
            try:
                document.init_forms()  # or text typed into form fields is not drawn
                page = document[index]
                width, height = (side * DPI / 72 for side in page.get_size())
                check_size(width, height)
                # The renderer rounds up; a hair less keeps a 300 dpi scan pixel for pixel.
                bitmap = page.render(scale=DPI / 72 * (1 - 1e-6), grayscale=True)
                grey = np.array(bitmap.to_numpy(), np.uint8).reshape(bitmap.height, bitmap.width)
                bitmap.close()
                return grey
            finally:
                document.close()
