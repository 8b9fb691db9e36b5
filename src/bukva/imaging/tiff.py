"""The pages of a TIFF as grey pictures."""

from typing import BinaryIO, cast

from PIL import Image, ImageSequence, TiffImagePlugin

from bukva.arrays import Bytes
from bukva.imaging.decode import frame_to_grey

_NEW_SUBFILE_TYPE, _THUMBNAIL_OR_MASK = 254, 0b101  # a tag and its bits
_OLD_SUBFILE_TYPE, _OLD_THUMBNAIL = 255, 2

# Pillow knows 16 bits with white as zero in one byte order only.
TiffImagePlugin.OPEN_INFO.setdefault((TiffImagePlugin.MM, 0, (1,), 1, (16,), ()), ("I;16B", "I;16B"))


class TiffPages:
    """An open TIFF, less the thumbnails and masks that scanners store among its pages."""

    def __init__(self, stream: BinaryIO) -> None:
        self._image = cast(TiffImagePlugin.TiffImageFile, Image.open(stream, formats=("TIFF",)))
        frames = [self._is_page() for _ in ImageSequence.Iterator(self._image)]
        self._frames = [frame for frame, is_page in enumerate(frames) if is_page] or range(len(frames))
        self.count = len(self._frames)

    def _is_page(self) -> bool:
        tags = self._image.tag_v2
        return not (
            tags.get(_NEW_SUBFILE_TYPE, 0) & _THUMBNAIL_OR_MASK
            or tags.get(_OLD_SUBFILE_TYPE) == _OLD_THUMBNAIL
        )

    def load(self, index: int) -> Bytes:
        self._image.seek(self._frames[index])
        return frame_to_grey(self._image)
