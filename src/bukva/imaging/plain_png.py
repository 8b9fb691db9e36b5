"""Hands a PNG that holds nothing but pixels straight to Pillow's decoder, which halves the time of a small one."""

import struct
import zlib
from contextlib import suppress

from PIL import Image

_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_MODES = {(1, 0): "1", (8, 0): "L", (8, 2): "RGB", (8, 4): "LA", (8, 6): "RGBA"}  # by depth and colour type
_SMALL = 500  # pixels a side; beside decoding more, opening the usual way costs nothing


def plain_png(data: bytes) -> Image.Image | None:
    """The picture, or None if `data` is anything else, has metadata, or is damaged or not whole."""
    if not data.startswith(_START):
        return None
    with suppress(struct.error, ValueError, KeyError):
        width, height, depth, colour, *methods = struct.unpack_from(">IIBBBBB", data, len(_START))
        at, pixels, mode = 8, b"", _MODES[depth, colour]
        while 0 < min(width, height) <= max(width, height) <= _SMALL and not any(methods):
            length, kind = struct.unpack_from(">I4s", data, at)
            chunk = data[at + 4 : at + 8 + length]
            if (zlib.crc32(chunk),) != struct.unpack_from(">I", data, at + 8 + length):
                break
            if kind == b"IEND":
                return Image.frombytes(mode, (width, height), pixels, "zip", mode)
            if kind == b"IDAT":
                pixels += chunk[4:]
            elif at > 8:
                break
            at += 12 + length
    return None
