"""One decoded picture, in any of Pillow's modes or as an array, into 8-bit grey."""

from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from bukva.arrays import Bytes
from bukva.messages import Message

MAX_PIXELS = 150_000_000  # A3 at 600 dpi is 70 million, the largest phone photos 108 million
MAX_LENGTH = 32_000  # pixels, 1.35 m at 600 dpi; OpenCV can warp no more than 32,767
_LEAST_STRETCH, _MOST_STRETCH = 1.1, 4.5  # of a pixel: less does no harm, and no scanner gives more

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}
_ORIENTATION, _PHOTOMETRIC, _X_RESOLUTION, _Y_RESOLUTION = 274, 262, 282, 283  # tags of TIFF and EXIF
_WHITE_IS_ZERO = 0


def check_size(width: float, height: float) -> None:
    if width < 1 or height < 1:
        raise ValueError(Message("pictures.no_pixels"))
    if width * height > MAX_PIXELS:
        raise ValueError(Message("pictures.too_large", width=width, height=height, limit=MAX_PIXELS // 10**6))
    if max(width, height) > MAX_LENGTH:
        raise ValueError(Message("pictures.too_long", width=width, height=height, limit=MAX_LENGTH))


def frame_to_grey(image: Image.Image) -> Bytes:
    """The current frame of an opened file, with its pixels made square: a fax's are twice as tall as wide."""
    check_size(*image.size)
    stretch = _pixel_shape(image)
    grey = image_to_grey(image)
    if not _LEAST_STRETCH < max(stretch, 1 / stretch) < _MOST_STRETCH:
        return grey
    size = round(grey.shape[1] / min(stretch, 1)), round(grey.shape[0] * max(stretch, 1))
    check_size(*size)
    bilevel = not np.any((grey > 0) & (grey < 255))  # it stays so, as forms know a fax by that
    return np.array(Image.fromarray(grey).resize(size, Image.Resampling.NEAREST if bilevel else None))


def _pixel_shape(image: Image.Image) -> float:
    """A pixel's height over its width once the picture is turned, by the resolution that the file states."""
    if image.format == "TIFF":  # its `info` keeps what earlier frames said
        stated = _tag(image, _X_RESOLUTION), _tag(image, _Y_RESOLUTION)
    else:
        image.load()  # or reading a tag would, and hide its errors
        stated = image.info.get("jfif_density") or image.info.get("dpi") or image.info.get("aspect", (1, 1))
    with suppress(TypeError, ValueError):
        across, down = map(float, stated)
        if across != down and 0 < across < np.inf and 0 < down < np.inf:
            return down / across if _tag(image, _ORIENTATION) in (5, 6, 7, 8) else across / down
    return 1


def _tag(image: Image.Image, number: int) -> Any:
    with suppress(Exception):  # viewers ignore damaged metadata, for which Pillow raises many types
        return image.getexif().get(number)
    return None


def image_to_grey(image: Image.Image) -> Bytes:
    """The picture as a viewer shows it: turned by its EXIF tag, with transparency as paper."""
    check_size(*image.size)
    image.load()  # before the tag is read: loading a TIFF turns it and drops the tag
    turn = _TURNS.get(_tag(image, _ORIENTATION))
    negative = image.format == "TIFF" and _tag(image, _PHOTOMETRIC) == _WHITE_IS_ZERO
    if turn is not None:
        image = image.transpose(turn)
    if image.mode.startswith(("I", "F")):
        values = np.asarray(image)
        if negative:  # Pillow inverts only up to 8 bits
            return ~((values >> 8).astype(np.uint8) if values.itemsize == 2 else _scale(values))
        grey = _scale(values)
        key = image.info.get("transparency")
        return grey if key is None else _on_paper(grey, np.where(values == key, 0, 255).astype(np.uint8))
    if image.mode == "LAB":
        return np.array(image.getchannel("L"))
    if image.has_transparency_data:
        coloured = image.convert("LA" if image.mode == "La" else "RGBA")
        return _on_paper(np.array(coloured.convert("L")), np.asarray(coloured.getchannel("A")))
    return np.array(image if image.mode == "L" else image.convert("L"))


def array_to_grey(array: NDArray[Any]) -> Bytes:
    """An array of shape (height, width) or (height, width, 1 to 4 channels) as grey."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[:, :, 0]
    if array.dtype.kind not in "buif" or not (array.ndim == 2 or (array.ndim == 3 and array.shape[2] <= 4)):
        raise ValueError(Message("pictures.wrong_array", shape=array.shape, type=array.dtype))
    check_size(array.shape[1], array.shape[0])
    pixels = np.ascontiguousarray(array if array.dtype == np.uint8 else _scale(array))
    return pixels if pixels.ndim == 2 else image_to_grey(Image.fromarray(pixels))


def _scale(values: NDArray[Any]) -> Bytes:
    """Deep or floating-point samples in 8 bits. Scanners fill 10, 12 or 16 bits, so the data sets the range."""
    samples = values.astype(np.float32)
    if not np.isfinite(samples).all():
        raise ValueError(Message("pictures.not_finite"))
    low, high = min(float(samples.min()), 0.0), float(samples.max())
    top = 1.0 if high - low <= 1 else max(high - low, 255.0)
    scaled: Bytes = np.rint((samples - low) * (255 / top)).astype(np.uint8)
    return scaled


def _on_paper(grey: Bytes, alpha: Bytes) -> Bytes:
    """Lay a picture with transparency on paper that its ink shows against."""
    if alpha.min() == 255:
        return grey
    shown = grey[alpha > alpha.max() // 2]
    # Only light ink on nothing needs dark paper. A cut-out sheet with dark writing has both tones.
    paper = 0 if shown.size and shown.mean() > 160 and np.ptp(shown) < 96 else 255
    mixed: Bytes = ((grey * alpha.astype(np.uint16) + (255 - alpha) * np.uint16(paper)) // 255).astype(
        np.uint8
    )
    return mixed
