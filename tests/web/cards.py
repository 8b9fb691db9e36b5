"""Batches with readings that are laid down here, so that the page's tests do not depend on a model."""

from types import SimpleNamespace

import cv2
import numpy as np

from bukva.forms.batch import Batch
from bukva.forms.records import FieldReading, Scan, Sheet
from bukva.forms.straight_page import FINE
from bukva.forms.template import parse_template
from bukva.forms.values import broken_rule, value_of
from bukva.messages import Message
from bukva.results import Character
from tools.simulate.forms import fill, font_hand

CARD = """
title = "Карточка <b>гостя</b>"
page = [210, 148]
field = [
    { name = "name", label = "Имя", type = "letters", at = [20, 48], cells = 10 },
    { name = "born", label = "Дата", type = "date", at = [20, 64] },
    { name = "inn", label = "ИНН", type = "inn", at = [20, 80], cells = 10 },
    { name = "agreed", label = "Да", type = "checkbox", at = [125, 64], cell = [5, 5] },
    { name = "mark", label = "Оценка", type = "choice", at = [125, 80], pitch = 14, one_of = [2, 3, 4, 5] },
    { name = "street", label = "Улица", type = "text", at = [20, 98], cells = 24 },
]
"""
# A small letter is one that the reader is unsure of. Awaiting review: born1, name2, inn2, street2 and name3.
CARDS = [
    {"name": "АННА", "born": "55551990", "inn": "7707083893", "agreed": True, "mark": "3", "street": "МИРА"},
    {"name": "БоРИС", "inn": "7707083894", "agreed": False, "street": "БоЛЬШАЯ СЕРПУХОВСКаЯ 128"},
    {"name": "ЗоЯ", "agreed": False},
]


def load(text):
    return parse_template(text, "template.toml", {})


def reading(field, written):
    cells = tuple(tuple(round(length * FINE) for length in cell) for cell in field.cells)
    if not field.is_written:
        return FieldReading(written or (False if field.is_yes_or_no else ""), 1.0, False, cells=cells)
    characters = tuple(
        Character(each.upper(), 0.6 if each.islower() else 1.0, each.islower(), cell)
        for each, cell in zip(written, cells, strict=False)
    )
    is_unsure = written != written.upper()
    reason = broken_rule(field, written.upper()) or (Message("written.unsure") if is_unsure else "")
    return FieldReading(
        value_of(field, written.upper()), 0.6 if reason else 1.0, bool(reason), reason, characters, cells
    )


def sheet(template, scan, values, page=1):
    shown = {name: value.upper() if isinstance(value, str) else value for name, value in values.items()}
    paper = fill(template, shown, font_hand(), np.random.default_rng(0), 0.3, page)
    size = [round(side * FINE) for side in template.size]
    image = cv2.imencode(".jpg", cv2.resize(paper, size, interpolation=cv2.INTER_AREA))[1].tobytes()
    fields = {field.name: reading(field, values.get(field.name, "")) for field in template.on_page(page)}
    return Sheet(scan, page, fields, image=image, look=repr((page, values)))


def failure(name):
    return Sheet(Scan(name), failure=Message("web.not_a_scan"))


def card_sheets():
    template = load(CARD)
    read = [sheet(template, Scan(f"{number}.png"), values) for number, values in enumerate(CARDS, 1)]
    return [*read, failure("<img src=x>.png")]


def stock(path, template, sheets):
    with Batch(path, template) as batch:
        batch.add(sheets)
    return path


def field_ids(batch):
    forms = enumerate(batch.forms(), 1)
    return SimpleNamespace(
        **{f"{each.field.name}{number}": each.id for number, form in forms for each in batch.fields(form.id)}
    )
