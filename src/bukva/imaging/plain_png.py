"""Decodes a small PNG that holds nothing but pixels, in a third of the time that opening it takes Pillow."""

import struct
import zlib
from contextlib import suppress

import numpy as np
from PIL import Image

from bukva.arrays import Bytes
from bukva.imaging.decode import image_to_grey
from bukva.runtime.compiled import lean_kernel

_START = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR"
_MODES = {(1, 0): "1", (8, 0): "L", (8, 2): "RGB", (8, 4): "LA", (8, 6): "RGBA"}  # by depth and colour type
_SMALL = 500  # pixels a side; beside decoding more, opening the usual way costs nothing


def plain_png(data: bytes) -> Bytes | None:
    """The grey picture, or None if `data` is anything else, has metadata, or is damaged or not whole."""
    if not data.startswith(_START):
        return None
    with suppress(struct.error, ValueError, KeyError, zlib.error):
        width, height, depth, colour, *methods = struct.unpack_from(">IIBBBBB", data, len(_START))
        at, pixels, mode = 8, b"", _MODES[depth, colour]
        while 0 < min(width, height) <= max(width, height) <= _SMALL and not any(methods):
            length, kind = struct.unpack_from(">I4s", data, at)
            chunk = data[at + 4 : at + 8 + length]
            if (zlib.crc32(chunk),) != struct.unpack_from(">I", data, at + 8 + length):
                break
            if kind == b"IEND":
                return _grey(pixels, mode, width, height)
            if kind == b"IDAT":
                pixels += chunk[4:]
            elif at > 8:
                break
            at += 12 + length
    return None


def _grey(packed: bytes, mode: str, width: int, height: int) -> Bytes | None:
    rows = np.empty((height, -(-width // 8) if mode == "1" else width * len(mode)), np.uint8)
    filtered = zlib.decompressobj().decompress(packed, rows.size + height)
    if len(filtered) < rows.size + height or not _unfilter(
        np.frombuffer(filtered, np.uint8), len(mode), rows
    ):
        return None
    return rows if mode == "L" else image_to_grey(Image.frombytes(mode, (width, height), rows.tobytes()))


@lean_kernel
def _unfilter(filtered: Bytes, channels: int, rows: Bytes) -> bool:
    """Add to each byte the guess from its neighbours that its row's first byte names. False if that names none."""
    for y in range(len(rows)):
        row, above, start = rows[y], rows[max(y - 1, 0)], y * (rows.shape[1] + 1)
        kind, changes = filtered[start], filtered[start + 1 :]
        if kind > 4:
            return False
        if kind in (0, 2):  # these vectorise
            for x in range(len(row)):
                row[x] = changes[x] + (above[x] if kind and y else 0)
            continue
        for channel in range(channels):
            left = corner = np.int64(0)
            for x in range(channel, len(row), channels):
                up, guess = np.int64(above[np.uint64(x)]) if y else np.int64(0), left
                if kind == 3:
                    guess = (left + up) >> 1
                elif kind == 4:  # whichever neighbour is nearest to left + up - corner
                    off_left, off_up = abs(up - corner), abs(left - corner)
                    off_corner = abs(left + up - 2 * corner)
                    guess = up if off_up <= off_corner else corner
                    guess = left if (off_left <= off_up) & (off_left <= off_corner) else guess
                left, corner = (np.int64(changes[np.uint64(x)]) + guess) & 255, up
                row[np.uint64(x)] = left
    return True
