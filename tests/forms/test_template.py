from pathlib import Path

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bukva import InputError
from bukva.api.forms import detect_form, print_form
from bukva.forms.printing import blank_pdf
from bukva.forms.template import load_template
from bukva.imaging.files import load_page
from tools.simulate.degrade import Damage, degrade

FIELD = '[[field]]\nname = "a"\ntype = "digits"\nat = [20, 50]\ncells = 4\n'


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (FIELD + "colour = 1", "field 'a': unknown key `colour`"),
        ("titel = 'x'\n" + FIELD, "unknown key `titel`"),
        (FIELD + FIELD.replace('"a"', '"b"').replace("20,", "44,"), "fields 'a' and 'b' overlap"),
        (FIELD + "repeat = 3\nstep = [0, 5]", "fields 'a_1' and 'a_2' overlap"),
        (FIELD.replace("20,", "190,"), "field 'a' leaves the page"),
        (FIELD + FIELD.replace("50", "70"), "'a' has the name of another field"),
        (FIELD.replace('"a"', '"status"'), "name of a column"),
        (FIELD + "pitch = 3", "field 'a': its cells overlap"),
        (FIELD + "pitch = nan", "`pitch`"),
        (FIELD + "pattern = '['", "field 'a': `pattern`"),
        (FIELD + "groups = [1, 2]", "`groups` add up to 3"),
        (FIELD + "one_of = 'absent.txt'", "absent.txt"),
        (FIELD.replace("digits", "date"), "needs 8"),
        ("version = 2\nnovelty = 1\n" + FIELD, "version 2"),
        ("title = 'x'", r"no \[\[field"),
    ],
)
def test_a_wrong_template_is_refused_by_name(tmp_path, text, cause):
    (tmp_path / "t.toml").write_text(text)
    with pytest.raises(InputError, match=f"t.toml: .*{cause}"):
        load_template(tmp_path / "t.toml")


def test_groups_repeats_and_word_lists(tmp_path):
    (tmp_path / "words.txt").write_bytes("\ufeffда\r\n\r\n  нeт \r\n".encode())
    more = "groups = [1, 3]\ngap = 2\nrepeat = 2\nstep = [0, 10]\none_of = 'words.txt'"
    (tmp_path / "t.toml").write_text(FIELD + more)
    first, second = load_template(tmp_path / "t.toml").fields
    assert (first.name, second.name, first.one_of) == ("a_1", "a_2", ("ДА", "НЕТ"))
    assert [cell[:2] for cell in second.cells] == [(20, 60), (29, 60), (36, 60), (43, 60)]


scalars = st.integers(-3, 300) | st.floats() | st.booleans() | st.text(max_size=4)
KEYS = "name type at label cells cell pitch groups gap repeat step start page pattern one_of alphabet"


@settings(max_examples=300)
@given(
    kind=st.sampled_from(["letters", "date", "inn", "checkbox", "choice"]),
    changes=st.dictionaries(
        st.sampled_from(KEYS.split()), scalars | st.lists(scalars, max_size=3), max_size=2
    ),
)
def test_any_template_prints_or_is_refused_in_one_line(tmp_path_factory, kind, changes):
    path = tmp_path_factory.getbasetemp() / "fuzzed.toml"
    field = {"name": "a", "type": kind, "at": [20, 50], "cells": 1 if kind == "checkbox" else 12} | changes
    path.write_bytes(msgspec.toml.encode({"field": [field]}))
    try:
        template = load_template(path)
        assert blank_pdf(template).startswith(b"%PDF")
    except InputError as error:
        assert "\n" not in str(error)
    else:
        cells = template.cells_on_page(template.pages)
        assert (cells[:, :2] >= 0).all() and (cells[:, :2] + cells[:, 2:] <= (210, 297)).all()


def test_the_printed_blank_has_its_cells_where_the_template_says(questionnaire, tmp_path):
    print_form(questionnaire.path, tmp_path / "blank.pdf")
    draft, pictures = detect_form(tmp_path / "blank.pdf", tmp_path / "draft.toml")
    found, wanted = draft.cells_on_page(1), questionnaire.template.cells_on_page(1)
    assert len(found) == len(wanted) and pictures[0].is_file()
    assert np.abs(found[:, None] - wanted).max(axis=2).min(axis=0).max() < 0.1


def test_a_field_over_a_mark_is_refused(tmp_path):
    (tmp_path / "t.toml").write_text(FIELD.replace("[20, 50]", "[12, 12]"))
    with pytest.raises(InputError, match="field 'a' overlaps an alignment mark"):
        print_form(tmp_path / "t.toml", tmp_path / "blank.pdf")


def test_a_draft_from_a_skewed_scan_of_a_dotted_blank_reads_that_form(exam, make_form, tmp_path):
    from PIL import Image

    damage = Damage(skew=1.2, blur=0.05, noise=3, quality=80)
    scan = degrade(load_page(exam.template.background[0]).grey, damage, np.random.default_rng(0))
    Image.fromarray(scan).save(tmp_path / "blank.bmp")
    draft, _ = detect_form(tmp_path / "blank.bmp", tmp_path / "draft.toml")
    assert sorted(len(f.cells) for f in draft.fields) == sorted(len(f.cells) for f in exam.template.fields)
    fields = (
        make_form(tmp_path / "draft.toml").read(exam.filled({"surname": "ПЕТРОВ", "school": "1257"})).fields
    )
    assert [reading.value for reading in fields.values() if reading.value] == ["ПЕТРОВ", "1257"]


def test_a_template_of_version_1_still_opens():
    template = load_template(Path(__file__).parents[1] / "fixtures" / "form-v1.toml")
    assert [field.name for field in template.fields] == ["name", "born", "inn", "size", "mark_1", "mark_2"]
    assert template.fields[1].cells[2] == (36, 64, 6, 8)


def test_a_type_may_be_in_any_case(tmp_path):
    (tmp_path / "t.toml").write_text(FIELD.replace("digits", "Digits"))
    assert load_template(tmp_path / "t.toml").fields[0].type == "digits"
