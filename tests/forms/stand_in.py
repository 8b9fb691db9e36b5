"""Pages whose pixels spell out what is on them, and a reader that takes their word: quick, and never wrong."""

import io
import json
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bukva
from bukva.forms.records import FieldReading, Sheet
from bukva.forms.values import broken_rule
from bukva.messages import Message
from bukva.results import Character

BLANK = []
UNSURE = Message("written.unsure")


def page(number=1, title="", code="", doubt="", **values):
    """A scan of one form's page. A value that ends in "?" is read as doubtful."""
    return [{"page": number, "title": title, "code": code, "doubt": doubt, "values": values}]


def picture(scan):
    return Image.fromarray(np.frombuffer(json.dumps(scan).encode(), np.uint8)[None].copy())


def png(scan):
    picture(scan).save(content := io.BytesIO(), "PNG")
    return content.getvalue()


def save(path, *scans):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    first, *rest = map(picture, scans)
    first.save(path, "TIFF", save_all=True, append_images=rest)
    return path


def template(path, *fields, title=""):
    """Each field is the keys of a TOML inline table; it gets a type and a place unless it has them."""
    tables = []
    for number, keys in enumerate(fields):
        usual = {"type": '"text"', "at": f"[20, {50 + 12 * number}]", "cells": 8}
        tables.append(", ".join([keys, *(f"{k} = {v}" for k, v in usual.items() if f"{k} =" not in keys)]))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f'title = "{title}"\nfield = [{", ".join(f"{{{t}}}" for t in tables)}]', "utf-8")
    return path


class Reader:
    def __init__(self, templates, model=None, min_confidence=None, keep_images=False):
        self.templates, self.better = templates, model == "better"

    def read(self, scan, grey):
        forms = json.loads(grey.tobytes())
        parts = [self._sheet(scan, form, part * bool(forms[1:])) for part, form in enumerate(forms, 1)]
        return parts or [Sheet(scan, image=png(BLANK))]

    def _sheet(self, scan, form, part):
        for index, known in enumerate(self.templates):
            if known.title == form["title"]:
                values = form["values"]
                fields = {f.name: self._field(f, values.get(f.name, "")) for f in known.on_page(form["page"])}
                return Sheet(
                    scan, form["page"], fields, "", png([form]), index, part, form["code"], form["doubt"]
                )
        return Sheet(scan, failure="another form", image=png([form]), part=part)

    def _field(self, field, written):
        value, unsure = written.rstrip("?"), written.endswith("?") and not self.better
        last = len(value) - 1
        characters = tuple(
            Character(text, 0.6 if unsure and at == last else 1.0, unsure and at == last, (at, 0, 1, 1))
            for at, text in enumerate(value)
        )
        reason = broken_rule(field, value) or (UNSURE if unsure else "")
        rivals = ((value[:-1] + "9", 0.3999),) if unsure else ()
        return FieldReading(
            value, 0.6 if unsure else 0.9999, bool(reason), reason, characters, ((0, 0, 9, 1),), rivals
        )


@pytest.fixture
def standing_in(monkeypatch, tmp_path):
    """The stand-in reads, and the test works in a folder of its own."""
    monkeypatch.setattr("bukva.forms.reader.FormReader", Reader)
    monkeypatch.setattr("bukva.api.reading.open_model", lambda model: model)
    monkeypatch.chdir(tmp_path)


def read(form, scans, **options):
    return list(bukva.read_forms(form, scans, jobs=1, **options))


def rows(records):
    """Each record as its status and values."""
    return [
        ("copy",) if each.copy_of else (each.status, *(field.value for field in each.fields.values()))
        for each in records
    ]
