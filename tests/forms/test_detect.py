import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image

from bukva import InputError, UsageError
from bukva.api.detecting import detect_form, writing_places
from bukva.api.forms import read_forms
from bukva.cli.main import app
from bukva.forms.detect.vocabulary import meaning_of, name_of
from tools.simulate.degrade import Damage, degrade
from tools.simulate.office_forms import OfficeForm, library_answers, library_form
from tools.simulate.pages import font_hand
from tools.simulate.tables import DPI

SCAN = Damage(200, skew=1, blur=0.04, noise=2)
PHOTO = Damage(170, turns=1, skew=-4, perspective=0.03, table=0.08, shadow=0.3, blur=0.05, noise=2)
TYPES = "surname first_name date phone text digits choice choice choice text signature"


def saved(grey, file, damage=None):
    Image.fromarray(degrade(grey, damage, np.random.default_rng(0), DPI) if damage else grey).save(file)
    return file


def blank_of(form):
    return form.filled({}, np.random.default_rng(0))


def assert_finds(template, form, tolerance):
    assert len(template.fields) == len(form.asked)
    for field, asked in zip(template.fields, form.asked.values(), strict=True):
        assert len(field.cells) == len(asked.boxes), field.name
        found, wanted = (np.array(boxes)[0] for boxes in (field.cells, asked.boxes))
        assert abs(found[0] - wanted[0]) < tolerance and abs(found[1] - wanted[1]) < 2 * tolerance, field.name


@pytest.mark.parametrize(
    "damage",
    [None, Damage(80, quality=85), Damage(150, turns=2, skew=-1.5, noise=3)],
    ids=["clean", "80 dpi", "upside down"],
)
def test_a_blank_gives_every_field_and_no_other(damage, tmp_path):
    form = library_form()
    template, _ = detect_form(
        saved(blank_of(form), tmp_path / "blank.png", damage), tmp_path / "t.toml", pictures=False
    )
    assert_finds(template, form, tolerance=1.5)
    assert " ".join(field.type for field in template.fields) == TYPES
    assert [field.multiple for field in template.fields if field.type == "choice"] == [True, False, False]
    if not damage:
        assert [field.label for field in template.fields[:3]] == ["Фамилия", "Имя", "Дата рождения"]
        assert [field.one_of for field in template.fields] == [asked.options for asked in form.asked.values()]
        assert template.fields[9].lines == 2


@pytest.mark.parametrize("damages", [[SCAN], [PHOTO, SCAN]], ids=["one copy", "a photo and a scan"])
def test_a_draft_from_filled_copies_reads_them(damages, tmp_path):
    form, rng = library_form(), np.random.default_rng(0)
    answers = [library_answers(form, reader) for reader in range(len(damages))]
    for number, damage in enumerate(damages):
        saved(form.filled(answers[number], rng, font_hand()), tmp_path / f"{number}.bmp", damage)
    copies = sorted(tmp_path.iterdir())
    template, _ = detect_form(tmp_path, tmp_path / "t.toml")
    assert_finds(template, form, tolerance=2.5)
    for record, given in zip(read_forms(template, copies, jobs=1), answers, strict=True):
        values = dict(zip(form.asked, (field.value for field in record.fields.values()), strict=True))
        for label in (
            "Фамилия",
            "Телефон",
            "Номер билета",
            *(key for key, asked in form.asked.items() if asked.options),
        ):
            assert values[label] == given[label]
        assert values["Подпись"] is True
    empty = next(read_forms(template, saved(blank_of(form), tmp_path / "empty.bmp"), jobs=1))
    assert not any(field.value for field in empty.fields.values())


def test_an_answer_sheet_is_gathered_into_repeats_without_its_sample(tmp_path):
    form = OfficeForm("БЛАНК ОТВЕТОВ")
    form.cells("Пример:", 6)
    form.cells("Вариант", 2)
    form.questions(6)
    form.paragraph("Ответы к заданиям")
    for number in (7, 8, 9):
        form.cells(f"{number}.", 8)
    form.paragraph("Замена ошибочных ответов")
    for number in (7, 8, 9):
        form.cells(f"{number}.", 8)
    grey = form.filled({"Пример:": "0,29"}, np.random.default_rng(0))
    template, _ = detect_form(saved(grey, tmp_path / "blank.bmp"), tmp_path / "t.toml", pictures=False)
    names = ["variant", *(f"answer_{number}" for number in range(1, 10)), "fix_7", "fix_8", "fix_9"]
    assert [field.name for field in template.fields] == names
    assert template.fields[1].one_of == tuple("АБВГ") and template.fields[-1].replaces == "answer_9"
    assert (tmp_path / "t.toml").read_text("utf-8").count("[[field]]") == 4


def small_form(label="Фамилия"):
    form = OfficeForm("ЗАЯВКА НА ПРОПУСК")
    form.cells(label, 10)
    return form


def test_two_pages_make_one_template(tmp_path):
    pages = [Image.fromarray(blank_of(form)) for form in (library_form(), small_form("Класс"))]
    pages[0].save(tmp_path / "blank.pdf", save_all=True, append_images=pages[1:], resolution=DPI)
    template, _ = detect_form(tmp_path / "blank.pdf", tmp_path / "t.toml", pictures=False)
    assert [field.name for field in template.on_page(2)] == ["class"] and len(template.background) == 2


def test_nothing_is_replaced_without_force_and_an_input_never(tmp_path):
    blank, output = saved(blank_of(small_form()), tmp_path / "scan.bmp"), tmp_path / "t.toml"
    command = ["form", "detect", str(blank), "-o", str(output)]
    for file in (output, tmp_path / "t-blank.png"):
        file.write_text("mine")
        with pytest.raises(InputError, match="already exists"):
            detect_form(blank, output)
        assert file.read_text() == "mine" and len(list(tmp_path.iterdir())) == 2
        file.unlink()
    output.write_text("mine")
    assert CliRunner().invoke(app, [*command, "--force"]).exit_code == 0
    assert "surname" in output.read_text("utf-8")
    with pytest.raises(UsageError):
        detect_form(tmp_path / "t-blank.png", output, force=True)


def test_a_page_with_no_fields_is_refused_and_leaves_no_file(tmp_path):
    form = OfficeForm("ОБЪЯВЛЕНИЕ")
    form.paragraph("Библиотека закрыта до конца месяца.")
    with pytest.raises(InputError, match="no cells"):
        detect_form(saved(blank_of(form), tmp_path / "a.bmp"), tmp_path / "t.toml")
    assert len(list(tmp_path.iterdir())) == 1


def test_the_places_to_snap_to_are_the_printed_ones():
    form = small_form()
    found = np.array([place[:4] for place in writing_places(blank_of(form), (210, 297))])
    assert np.abs(found - form.asked["Фамилия"].boxes).max() < 0.25


@pytest.mark.parametrize(
    ("label", "name", "kind"),
    [
        ("ФАМИЛИЯ, ИМЯ, ОТЧЕСТВО", "full_name", "text"),
        ("ФАМНЛИЯ:", "surname", "surname"),
        ("ДАТА ВЫДАЧИ (ТЕЛЕФОН НЕ НУЖЕН)", "date", "date"),
        ("ИНН", "inn", "inn"),
        ("ЛЮБИМАЯ КНИГА?", "lyubimaya_kniga", "text"),
    ],
)
def test_a_label_suggests_a_name_and_a_type(label, name, kind):
    assert (name_of(label), meaning_of(label).type) == (name, kind)


def values_read(shared, folder, copies, tmp_path, source=""):
    template, _ = detect_form(shared / "forms" / folder / source, tmp_path / "t.toml", pictures=False)
    records = read_forms(template, shared / "forms" / folder / copies, jobs=1)
    return [
        [field.value for name, field in one.fields.items() if name.startswith("answer_")] for one in records
    ]


def test_the_development_exam(shared, tmp_path):
    plain, replaced = values_read(shared, "exam", "", tmp_path)
    assert plain == ["7", "0,08", "63", "-0,96", "3", "1", "751", "5", "61", "0,6", "82"] + [""] * 29
    assert (
        replaced
        == ["-2,72", "97", "60", "-0,96", "3", "1", "751", "5", "303", "0,6", "82", "", "", "", "81"]
        + [""] * 25
    )


def test_the_development_bubbles(shared, tmp_path):
    read = [
        " ".join(value.replace(", ", "") for value in sheet)
        for sheet in values_read(shared, "bubbles", "", tmp_path)
    ]
    assert read == ["B D C B D C BC A C D C"] * 2 + ["A  D C AC A D B C D D"]
