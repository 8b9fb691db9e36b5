"""Picture files, PDFs and folders into grey pages."""

import io
import os
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from bukva.arrays import Bytes
from bukva.errors import InputError, UsageError
from bukva.imaging.decode import MAX_PIXELS, array_to_grey, image_to_grey
from bukva.runtime.files import FilePath

Source = FilePath | bytes | Image.Image | NDArray[Any]

SUFFIXES = frozenset(
    f".{suffix}"
    for suffix in "png jpg jpeg jpe jfif tif tiff bmp gif webp heic heif avif jp2 pbm pgm ppm pnm pdf".split()  # noqa: SIM905
)
# Pillow knows other formats too, and runs an outside program for some of them.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "TIFF", "WEBP", "JPEG2000", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")

# Our own pixel limit applies, and damaged metadata is no reason to alarm the user.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")


@dataclass(frozen=True, slots=True)
class Page:
    """One page of a file; `number` counts from 1."""

    file: str
    number: int
    grey: Bytes


def source_name(source: Source) -> str:
    """The path, or a stand-in for a picture that has none."""
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "<image>"


def open_pages(source: Source, name: str | None = None) -> Iterator[Page]:
    """Every page of `source`, decoded one at a time."""
    name = name or source_name(source)
    with opened(source, name) as (count, load):
        for index in range(count):
            yield Page(name, index + 1, load(index))


def count_pages(source: Source, name: str | None = None) -> int:
    with opened(source, name) as (count, _):
        return count


def load_page(source: Source, number: int = 1, name: str | None = None) -> Page:
    name = name or source_name(source)
    with opened(source, name) as (count, load):
        if not 1 <= number <= count:
            raise InputError(name, f"there is no page {number}")
        return Page(name, number, load(number - 1))


@contextmanager
def opened(source: Source, name: str | None = None) -> Iterator[tuple[int, Callable[[int], Bytes]]]:
    """The number of pages, and a function from a page's index, counted from 0, to its pixels."""
    file = name or source_name(source)
    with _opened(source, file) as (count, decode):

        def load(index: int) -> Bytes:
            with _named_errors(file, f"page {index + 1}: " if count > 1 else ""):
                return decode(index)

        yield count, load


def is_picture_name(name: str) -> bool:
    """Whether a file in a folder or archive is meant as a picture; hidden files are not."""
    return not name.startswith(".") and name[name.rfind(".") :].lower() in SUFFIXES


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts scan2 before scan10."""
    parts = re.split(r"([0-9]{1,18})", name.lower())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def find_images(paths: Iterable[FilePath]) -> Iterator[Path]:
    """Each file as given, and the pictures under each folder. A folder with none is yielded itself."""
    for path in map(Path, paths):
        found = False
        for folder, folders, names in os.walk(path):
            folders[:] = sorted((name for name in folders if not name.startswith(".")), key=natural_order)
            parent = Path(folder)
            for name in sorted(filter(is_picture_name, names), key=natural_order):
                found = True
                yield parent / name
        if not found:
            yield path


@contextmanager
def _named_errors(name: str, where: str = "") -> Iterator[None]:
    try:
        yield
    except UnidentifiedImageError as error:
        raise InputError(name, "not an image or a PDF, or its header is damaged") from error
    except Image.DecompressionBombError as error:
        raise InputError(name, f"past the limit of {MAX_PIXELS // 10**6} megapixels") from error
    except Exception as error:  # decoders raise nearly every type for a damaged file
        plain = isinstance(error, ValueError) or getattr(error, "strerror", None)
        cause = getattr(error, "strerror", None) or error
        raise InputError(
            name, f"{where}{cause}" if plain else f"{where}cannot be decoded: {cause}"
        ) from error


@contextmanager
def _opened(source: Source, name: str) -> Iterator[tuple[int, Callable[[int], Bytes]]]:
    if isinstance(source, np.ndarray):
        yield 1, lambda _: array_to_grey(source)
    elif isinstance(source, Image.Image):
        yield 1, lambda _: image_to_grey(source)
    elif isinstance(source, str | os.PathLike | bytes):
        with _named_errors(name):
            if not isinstance(source, bytes) and os.path.isdir(source):  # noqa: PTH112
                raise ValueError("a folder with no pictures" if _is_bare(source) else "a folder, not a file")
            stream = io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb")  # noqa: SIM115, PTH123
        with stream:
            with _named_errors(name):
                pages = _open_stream(stream, source)
            yield pages
    else:
        raise UsageError(f"expected a path, bytes, a PIL image or an array, not {type(source).__name__}")


def _is_bare(folder: FilePath) -> bool:
    return next(find_images([folder])) == Path(folder)


def _open_stream(stream: BinaryIO, source: FilePath | bytes) -> tuple[int, Callable[[int], Bytes]]:
    head = stream.read(1024)
    if not head:
        raise ValueError("the file is empty")
    if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"%PDF-"):
        from bukva.imaging.pdf import PdfPages

        pdf = PdfPages(source if isinstance(source, bytes) else Path(source))
        return pdf.count, pdf.load
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS:
        import pi_heif

        pi_heif.register_heif_opener()
        image = Image.open(stream, formats=("HEIF", "AVIF"))
    else:
        image = Image.open(stream, formats=_FORMATS)
    if image.mode == "RGB":
        image.draft("L", None)  # a JPEG then skips its colour planes

    def load(index: int) -> Bytes:
        if image.format != "TIFF":
            return image_to_grey(image)
        image.seek(index)
        return _with_square_pixels(image_to_grey(image), image.info.get("dpi", (1, 1)))

    # Frames of other formats are animation, previews or depth maps.
    return getattr(image, "n_frames", 1) if image.format == "TIFF" else 1, load


def _with_square_pixels(grey: Bytes, dpi: tuple[float, float]) -> Bytes:
    """A standard fax has half as many rows an inch as columns."""
    across, down = map(float, dpi)
    if not (down > 0 and 1.5 < across / down < 2.5):
        return grey
    return np.array(Image.fromarray(grey).resize((grey.shape[1], round(grey.shape[0] * across / down))))
