"""The pictures that a batch keeps of its pages, and the parts of them that review shows."""

from functools import lru_cache

import cv2
import numpy as np

from bukva.arrays import Bytes
from bukva.errors import InputError
from bukva.forms.batch.listing import Listing
from bukva.forms.batch.store import NotFound, bounded
from bukva.messages import Message
from bukva.results import Box

CHARACTER_MARGIN = 12  # pixels around a character in its picture: 1.5 mm, to show whether it was cut rightly


class Pictures(Listing):
    def picture(self, page: int) -> bytes:
        """JPEG of the page with this id: straightened if it was read, or else as it was scanned."""
        with self.transaction():
            jpeg = self.one("SELECT jpeg FROM pictures WHERE page = ?", self.page_row(page).original or page)
        if not (jpeg and isinstance(jpeg, bytes)):
            raise NotFound(Message("batch.no_picture"))
        return jpeg

    def page_image(self, form: int, page: int = 1) -> bytes:
        """`picture` of the form's `page`, or of a failed page or a copy."""
        with self.transaction():
            query = "SELECT id FROM pages WHERE form = ? AND (page = ? OR kind != 'form')"
            if found := self.one(query, bounded(form), bounded(page)):
                return self.picture(found)
        raise NotFound(Message("batch.no_picture"))

    def page_pixels(self, form: int, page: int = 1) -> Bytes:
        return self._pixels(form, page).copy()

    def field_image(self, field: int) -> bytes:
        """PNG of the field's `box`."""
        stored = self.field(field)
        return self._part(stored.form, stored.field.page, stored.box or (0, 0, 0, 0))

    def character_image(self, field: int, index: int) -> bytes:
        """PNG of one of the `characters` of the field's reading."""
        stored = self.field(field)
        if not 0 <= index < len(stored.reading.characters):
            raise NotFound(Message("batch.no_picture"))
        x, y, width, height = stored.reading.characters[index].box
        left, top = max(x - CHARACTER_MARGIN, 0), max(y - CHARACTER_MARGIN, 0)
        box = left, top, x + width + CHARACTER_MARGIN - left, y + height + CHARACTER_MARGIN - top
        return self._part(stored.form, stored.field.page, box)

    def _part(self, form: int, page: int, box: Box) -> bytes:
        x, y, width, height = box
        if not (part := self._pixels(form, page)[y : y + height, x : x + width]).size:
            raise NotFound(Message("batch.no_picture"))
        return cv2.imencode(".png", part)[1].tobytes()

    def _pixels(self, form: int, page: int) -> Bytes:
        if (grey := _decoded(self.page_image(form, page))) is None:
            raise InputError(self.path, Message("batch.damaged_picture", form=form))
        return grey


@lru_cache(maxsize=2)  # a form's fields are asked for one after another
def _decoded(jpeg: bytes) -> Bytes | None:
    grey = cv2.imdecode(np.frombuffer(jpeg, np.uint8), cv2.IMREAD_GRAYSCALE)
    return None if grey is None else np.asarray(grey, np.uint8)
