"""Pictures inside JSON answers."""

import base64
import io

from PIL import Image

from bukva.arrays import Bytes


def data_url(encoded: bytes, format: str) -> str:
    return f"data:image/{format};base64,{base64.b64encode(encoded).decode()}"


def picture_url(grey: Bytes, side: int, format: str) -> str:
    """The picture, with no side longer than `side`, as a data URL."""
    picture, encoded = Image.fromarray(grey), io.BytesIO()
    picture.thumbnail((side, side), Image.Resampling.BOX)
    picture.save(encoded, format, quality=85, compress_level=1)
    return data_url(encoded.getvalue(), format)
