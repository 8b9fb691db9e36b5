"""Reads a `barcode` field: a code that is printed on the form or stuck on it."""

import numpy as np

from bukva.forms.codes import barcodes
from bukva.forms.marks.network import SUREST
from bukva.forms.records import FieldReading
from bukva.forms.straight_page import FINE, StraightPage
from bukva.forms.template import Field
from bukva.forms.values import broken_rule
from bukva.imaging.ink import darkness_on, paper_level
from bukva.messages import Message

# The margin in mm and the pixels a mm of each look. The last, for a sticker off its place, may see a neighbour's code.
LOOKS = ((2, FINE), (2, 2 * FINE), (8, 1.5 * FINE))
MAX_PIXELS = 2_000_000  # of one look; a larger place holds a larger code
INK = 80  # of 255: darker than show-through
BARS = 0.03  # share of the place under ink past which something is there; a printed hint has less


def read_barcode(page: StraightPage, field: Field) -> FieldReading:
    place = page.places[field.name][0]
    for margin, scale in LOOKS:
        box = place + margin * FINE * np.array((-1, -1, 2, 2))
        if texts := barcodes(
            page.closer(box.tolist(), min(scale, FINE * (MAX_PIXELS / box[2:].prod()) ** 0.5))
        ):
            reason = Message("marks.barcodes") if len(texts) > 1 else broken_rule(field, texts[0])
            return FieldReading(texts[0], SUREST / len(texts), bool(reason), reason)
    within = page.closer((place + min(FINE, place[2:].min() / 4) * np.array((1, 1, -2, -2))).tolist(), FINE)
    if (darkness_on(within, paper_level(within, 10 * FINE)) > INK).mean() > BARS:
        return FieldReading("", 0.0, True, Message("marks.unreadable_barcode"))
    reason = broken_rule(field, "")
    return FieldReading("", SUREST, bool(reason), reason)
