"""The QR code that tells which printed copy a page belongs to, and the decoding of any barcode.

A code says BK, twelve random characters that are the copy's own, and the page's number in two digits.
"""

import base64
import os
import re
from collections.abc import Iterator
from typing import cast

import cv2
import numpy as np
import zxingcpp

from bukva.arrays import Bytes, Flags
from bukva.errors import InputError
from bukva.forms.straight_page import FINE, StraightPage
from bukva.forms.template import Rectangle, Template
from bukva.imaging.ink import darkness_on, paper_level, shrink
from bukva.messages import Message

MAX_COPIES = 2000  # in one PDF: four packs of paper
MODULES = 21  # along the smallest QR code, which holds those 16 characters and survives the loss of a quarter
SIDES = (19, 15, 12)  # mm, the largest that fits; 19 gives a module 3.5 rows of a standard fax
INSET = 20  # mm from the bottom and right edges, if there is room: clear of marks, thumbs and curling paper
CAPTION = 5  # mm below the code
FROM_EDGE, FROM_FIELDS, FROM_PRINT = (
    10,
    5,
    3,
)  # mm kept clear: what printers cut, stray writing, the quiet zone
_INKED = 60  # of 255: the least mean darkness of a code, half of which is black; writing has under 40
_TRIES = 3  # dark patches of a page that are decoded
_TEXT = re.compile("(BK[A-Z2-7]{12})[0-9]{2}")


def new_copy_code() -> str:
    """60 random bits: among a million copies, two are alike once in two million such stacks."""
    return "BK" + base64.b32encode(os.urandom(10)).decode()[:12]


def code_modules(code: str, page: int) -> Flags:
    """(MODULES, MODULES): the dark squares of the QR code for this page of a copy."""
    barcode = zxingcpp.create_barcode(f"{code}{page:02}", zxingcpp.BarcodeFormat.QRCode, ec_level="Q")
    dark = np.array(barcode.to_image()) < 128
    x, y, width, height = cv2.boundingRect(dark.view(np.uint8))
    return dark[y : y + height : height // MODULES, x : x + width : width // MODULES]


def room_for_code(blank: Bytes, template: Template, page: int) -> Rectangle:
    """The bare paper nearest to the bottom right corner of this grey page that takes a code and its caption."""
    width, height = (int(side) for side in template.size)
    small = cast(Bytes, cv2.resize(blank, (4 * width, 4 * height), interpolation=cv2.INTER_AREA))
    printed = (
        (darkness_on(small, paper_level(small, 4 * 30)) > 40).reshape(height, 4, width, 4).any(axis=(1, 3))
    )
    taken = cv2.dilate(np.asarray(printed, np.uint8), np.ones((2 * FROM_PRINT + 1,) * 2, np.uint8))
    for field in template.on_page(page):
        left, top, right, bottom = (round(edge) for edge in field.bounds)
        cv2.rectangle(
            taken, (left - FROM_FIELDS, top - FROM_FIELDS), (right + FROM_FIELDS, bottom + FROM_FIELDS), 1, -1
        )
    taken[:FROM_EDGE] = taken[-FROM_EDGE:] = taken[:, :FROM_EDGE] = taken[:, -FROM_EDGE:] = 1
    for side in SIDES:
        ys, xs = np.nonzero(cv2.dilate(taken, np.ones((side + CAPTION, side), np.uint8), anchor=(0, 0)) == 0)
        if len(ys):
            best = np.argmin(np.hypot(width - INSET - side - xs, height - INSET - side - ys))
            return float(xs[best]), float(ys[best]), side, side + CAPTION
    needed = SIDES[-1] + 2 * FROM_PRINT
    cause = Message("printing.no_room", page=page, width=needed, height=needed + CAPTION)
    raise InputError(template.file, cause)


def copy_code(page: StraightPage) -> str:
    """The text that the codes on all pages of this copy share, or "" if the page has none that can be read."""
    # Only a dark patch that the blank lacks is decoded, so a page with no code costs a millisecond.
    grey, printed = (shrink(picture[::4, ::4].copy(), FINE // 4) for picture in (page.grey, page.blank_ink))
    added = cv2.subtract(darkness_on(grey, paper_level(grey, SIDES[0] + 6)), printed)  # a pixel a mm
    edge = FROM_EDGE  # no code lies there, but the desk may show
    added[:edge] = added[-edge:] = added[:, :edge] = added[:, -edge:] = 0
    inked = cv2.blur(added, (SIDES[-1], SIDES[-1]))
    for _ in range(_TRIES):
        _, most, _, (x, y) = cv2.minMaxLoc(inked)
        if most < _INKED:
            break
        left, top, right, bottom = max(x - SIDES[0], 0), max(y - SIDES[0], 0), x + SIDES[0], y + SIDES[0]
        part = page.grey[top * FINE : bottom * FINE, left * FINE : right * FINE]
        for text in barcodes(part, zxingcpp.BarcodeFormat.QRCode):
            if found := _TEXT.fullmatch(text):
                return found[1]
        inked[top:bottom, left:right] = 0
    return ""


def barcodes(grey: Bytes, formats: object = None) -> list[str]:
    """The different texts of the barcodes in a picture, of any format unless `formats` says which."""
    options = {"text_mode": zxingcpp.TextMode.Plain} | ({} if formats is None else {"formats": formats})
    for picture in _retouched(grey):
        if found := zxingcpp.read_barcodes(picture, **options):
            return list(dict.fromkeys(barcode.text for barcode in found))
    return []


def _retouched(grey: Bytes) -> Iterator[Bytes]:
    """The picture, and then what helps with the dots of a fax and with the blur of a photo."""
    yield np.ascontiguousarray(grey)
    yield cast(Bytes, cv2.GaussianBlur(grey, (0, 0), 1.3))
    larger = cv2.resize(grey, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    yield cast(Bytes, cv2.addWeighted(larger, 2.5, cv2.GaussianBlur(larger, (0, 0), 4), -1.5, 0))
