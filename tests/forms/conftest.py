from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import bukva
from bukva.forms.reader import FormReader
from bukva.forms.records import Scan
from bukva.forms.template import load_template
from tools.simulate.degrade import Damage, degrade
from tools.simulate.forms import fill, font_hand

EXAMPLES = Path(__file__).parents[2] / "examples" / "forms"
OFFICE = Damage(dpi=200, skew=1, blur=0.04, noise=2)


class Form:
    """A template that tests fill in with a font, scan and read."""

    def __init__(self, path):
        self.path, self.template = path, load_template(path)
        self.reader = FormReader([self.template], bukva.Model.bundled())

    def filled(self, values, page=1, hand=None):
        return fill(self.template, values, hand or font_hand(), np.random.default_rng(0), 0.3, page)

    def read(self, page, damage=OFFICE):
        (sheet,) = self.reader.read(Scan("scan"), degrade(page, damage, np.random.default_rng(0)))
        return sheet

    def fields(self, values):
        return self.read(self.filled(values)).fields

    def save(self, path, values, page=1):
        path.parent.mkdir(exist_ok=True)
        Image.fromarray(degrade(self.filled(values, page), OFFICE, np.random.default_rng(0))).save(path)
        return path

    def cell(self, name, index=0):
        """x, y, width and height on a filled page."""
        field = next(field for field in self.template.fields if field.name == name)
        return [round(length * 300 / 25.4) for length in field.cells[index]]


@pytest.fixture(scope="session")
def make_form(tmp_path_factory):
    def make(text):
        path = text
        if isinstance(text, str):
            path = tmp_path_factory.mktemp("form") / "form.toml"
            path.write_text(text, "utf-8")
        return Form(path)

    return make


@pytest.fixture(scope="session")
def questionnaire():
    return Form(EXAMPLES / "questionnaire.toml")


@pytest.fixture(scope="session")
def exam():
    return Form(EXAMPLES / "exam.toml")


@pytest.fixture(scope="session")
def card(make_form):
    """A small form, quick to simulate."""
    return make_form("""
        title = "Карточка"
        page = [148, 105]
        field = [
            { name = "name", label = "Имя", type = "letters", at = [20, 48], cells = 10 },
            { name = "born", label = "Дата", type = "date", at = [20, 64] },
            { name = "inn", label = "ИНН", type = "inn", at = [20, 80], cells = 10 },
            { name = "agreed", label = "Да", type = "checkbox", at = [105, 64], cell = [5, 5] },
        ]
    """)


@pytest.fixture(scope="session")
def cards(card, tmp_path_factory):
    """Three scans of the card; the second has an INN with a wrong check digit."""
    folder = tmp_path_factory.mktemp("cards")
    for number, name in enumerate(("АННА", "БОРИС", "ВЕРА"), 1):
        inn = "7707083894" if number == 2 else "7707083893"
        card.save(folder / f"{number}.jpg", {"name": name, "born": "01021990", "inn": inn, "agreed": True})
    return folder
