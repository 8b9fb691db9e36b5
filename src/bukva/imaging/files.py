"""Picture files and PDFs into grey pages."""

import io
import os
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from PIL import Image, UnidentifiedImageError

from bukva.arrays import Bytes
from bukva.errors import InputError, UsageError, cause_of
from bukva.imaging.decode import MAX_PIXELS, array_to_grey, frame_to_grey, image_to_grey
from bukva.imaging.folders import find_images
from bukva.imaging.plain_png import plain_png
from bukva.messages import Message
from bukva.runtime.files import FilePath
from bukva.runtime.memory import keep_freed_memory

Source = FilePath | bytes | Image.Image | NDArray[Any]
Pages = tuple[int, Callable[[int], Bytes]]

# Pillow knows other formats too, and runs an outside program for some of them.
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "PPM", "WEBP", "JPEG2000", "AVIF")
_HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_HEAD = 32_768  # bytes read at first; they hold the whole of a cut-out character
_PDF_MARK, _PDF_HEAD = b"%PDF-", 1024  # bytes at a file's start in which viewers look for the mark

# Our own pixel limit applies, and damaged metadata is no reason to alarm the user.
warnings.filterwarnings("ignore", category=Image.DecompressionBombWarning)
warnings.filterwarnings("ignore", category=UserWarning, module=r"PIL\.")
keep_freed_memory()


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
            raise InputError(name, Message("pictures.no_page", page=number))
        return Page(name, number, load(number - 1))


@contextmanager
def opened(source: Source, name: str | None = None) -> Iterator[Pages]:
    """The number of pages, and a function from a page's index, counted from 0, to its pixels."""
    if not isinstance(source, (str, bytes, os.PathLike, np.ndarray, Image.Image)):
        raise UsageError(Message("pictures.wrong_source", type=type(source).__name__))

    def load(index: int) -> Bytes:
        try:
            return decode(index)
        except Exception as error:
            raise _named(error, name or source_name(source), index + 1 if count > 1 else None) from error

    streams: list[BinaryIO] = []
    try:
        try:
            count, decode = _open(source, streams)
        except Exception as error:
            raise _named(error, name or source_name(source)) from error
        yield count, load
    finally:
        for stream in streams:
            stream.close()


def _named(error: Exception, file: str, page: int | None = None) -> InputError:
    """Any decoder's error as one of ours: they raise nearly every type for a damaged file."""
    if isinstance(error, UnidentifiedImageError):
        cause: str = Message("pictures.not_a_picture")
    elif isinstance(error, Image.DecompressionBombError):
        cause = Message("pictures.past_limit", limit=MAX_PIXELS // 10**6)
    elif isinstance(error, MemoryError):
        cause = Message("pictures.no_memory")
    elif getattr(error, "errno", None) or (error.args and isinstance(error.args[0], Message)):
        cause = cause_of(error)
    elif "truncated" in str(error).lower():
        cause = Message("pictures.truncated")
    else:
        cause = Message("pictures.undecodable", detail=" ".join(str(error).split()))
    return InputError(file, Message("pictures.on_page", page=page, cause=cause) if page else cause)


def _open(source: Source, closing: list[BinaryIO]) -> Pages:
    if isinstance(source, np.ndarray):
        return 1, lambda _: array_to_grey(source)
    if isinstance(source, Image.Image):
        return 1, lambda _: image_to_grey(source)
    try:
        stream = io.BytesIO(source) if isinstance(source, bytes) else io.FileIO(source)
    except OSError:
        if isinstance(source, bytes) or not Path(source).is_dir():
            raise
        os.scandir(source).close()  # one that cannot be listed says why
        bare = next(find_images([source])) == Path(source)
        raise ValueError(Message("pictures.bare_folder") if bare else Message("pictures.folder")) from None
    closing.append(stream)
    head = stream.read(_HEAD)
    if not head:
        raise ValueError(Message("pictures.empty"))
    if plain := plain_png(head):
        return 1, lambda _: np.array(plain) if plain.mode == "L" else image_to_grey(plain)
    if not head.startswith(_PDF_MARK):
        closing.append(buffered := io.BufferedReader(stream))
        try:
            return _open_picture(buffered, head)
        except UnidentifiedImageError:
            if _PDF_MARK not in head[:_PDF_HEAD]:  # viewers allow a mail's or a server's header before it
                raise
    from bukva.imaging.pdf import PdfPages

    pdf = PdfPages(source if isinstance(source, bytes) else Path(source))
    return pdf.count, pdf.load


def _open_picture(stream: BinaryIO, head: bytes) -> Pages:
    if head[4:8] == b"ftyp" and head[8:12] in _HEIF_BRANDS:
        import pillow_heif

        pillow_heif.register_heif_opener()
        image = Image.open(stream, formats=("HEIF", "AVIF"))
    elif head[:2] in (b"II", b"MM"):
        from bukva.imaging.tiff import TiffPages

        tiff = TiffPages(stream)
        return tiff.count, tiff.load
    else:
        image = Image.open(stream, formats=_FORMATS)
    if image.mode == "RGB":
        image.draft("L", None)  # a JPEG then skips its colour planes
    return 1, lambda _: frame_to_grey(image)  # further frames are animation, previews or depth maps
