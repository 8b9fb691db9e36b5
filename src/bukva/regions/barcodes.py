"""Finds barcodes and QR codes."""

import numpy as np
import zxingcpp

from bukva.arrays import Bytes, Floats


def find_barcodes(grey: Bytes) -> Floats:
    """(n, 4) x, y, width and height of each code that can be decoded."""
    boxes = []
    for code in zxingcpp.read_barcodes(np.ascontiguousarray(grey)):
        at = code.position
        corners = np.array(
            [(one.x, one.y) for one in (at.top_left, at.top_right, at.bottom_left, at.bottom_right)]
        )
        boxes.append(np.append(corners.min(axis=0), np.ptp(corners, axis=0) + 1))
    return np.array(boxes, float).reshape(-1, 4)
