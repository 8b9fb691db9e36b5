import tomllib
from pathlib import Path
from typing import get_args

import msgspec
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bukva import InputError
from bukva.api.forms import detect_form, print_form
from bukva.forms.printing import blank_pdf
from bukva.forms.template import Kind, keys_of, load_template, parse_template
from bukva.imaging.files import load_page
from bukva.messages import code_of, words
from tools.simulate.degrade import Damage, degrade

FIELD = '[[field]]\nname = "a"\ntype = "digits"\nat = [20, 50]\ncells = 4\n'
CHOICE = '[[field]]\nname = "a"\ntype = "choice"\n'
FIXTURES = Path(__file__).parents[1] / "fixtures"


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
        (FIELD.replace("digits", "date"), "needs 8, 10, 6 cells, not 4"),
        (FIELD.replace("digits", "digit"), "must be one of letters, digits"),
        (FIELD + "size = [40, 8]", "`size` replaces `cells`"),
        (FIELD + "lines = 2", "`size` and `lines` go together"),
        (FIELD + "multiple = true", "type digits takes no `multiple`"),
        (FIELD + "shape = 'round'", "cannot be round"),
        (FIELD + "bubbles = 3", "its boxes overlap: check `bubbles`"),
        (FIELD.replace("digits", "letters") + "bubbles = 9", "`alphabet` must give"),
        (FIELD.replace("digits", "signature").replace("cells = 4", ""), "needs `size"),
        (CHOICE + "boxes = [[20, 50, 9, 5], [25, 50, 9, 5]]", "its boxes overlap"),
        (CHOICE + "boxes = [[20, 50, 9, 5], [205, 9, 9, 5], [40, 50, 9, 5]]", "leaves the page"),
        (CHOICE, "missing key `at`"),
        (FIELD + "replaces = 'b'", "there is no such field"),
        (FIELD + "replaces = 'a'", "a replacement itself"),
        (FIELD + "replaces = 'b'\ntask = 'c'", "`task` must name another field"),
        ('background = "scans\\new.pdf"\n' + FIELD, "control character"),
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


@pytest.mark.parametrize(
    "saved",
    [
        'Казань;\r\nУл. Зорге, 30;\r\nООО "Луч";\r\n;\r\n',
        '"Казань"\n"Ул. Зорге, 30"\n"ООО ""Луч"""\n',
        'sep=,\nКазань,,\n"Ул. Зорге, 30",,\n,"ООО ""Луч""",\n',
        'Казань\t\nУл. Зорге, 30\t\nООО "Луч"\t',
    ],
)
def test_a_word_list_may_be_saved_by_excel(tmp_path, saved):
    (tmp_path / "words.csv").write_bytes(saved.encode())
    (field,) = parse_template(
        FIELD.replace("digits", "text") + "one_of = 'words.csv'", "t.toml", tmp_path
    ).fields
    assert field.one_of == ("КАЗАНЬ", "УЛ. ЗОРГЕ, 30", 'ООО "ЛУЧ"')


@pytest.mark.parametrize("separator", ";,\t")
def test_a_word_list_of_two_columns_is_refused(tmp_path, separator):
    (tmp_path / "words.csv").write_text(f"420111{separator}Казань\n170100{separator}Тверь", "utf-8")
    with pytest.raises(InputError, match=r"words\.csv: it has several columns"):
        parse_template(FIELD + "one_of = 'words.csv'", "t.toml", tmp_path)


@pytest.mark.parametrize(
    ("kind", "spelt"),
    [
        ("latin", ("BOX", "TAXI")),
        ("email", ("BOX", "TAXI")),
        ("text", ("ВОХ", "TAXI")),
        ("letters", ("ВОХ", "ТАХI")),
    ],
)
def test_latin_stays_latin_where_the_type_allows_it(kind, spelt):
    text = FIELD.replace("digits", kind) + "one_of = ['box', 'Taxi']\nalphabet = 'ABC'\npattern = '[A-X]+'"
    (field,) = parse_template(text, "t.toml", {}).fields
    assert (field.one_of, field.alphabet, field.pattern) == (spelt, "ABC", "[A-X]+")


@pytest.mark.parametrize(
    "pattern",
    [
        "((А{1000}){1000}){1000}",
        "А{999999999}",
        "(?:(?:[)(]{300,}){300,400}?){300}",
        "(" * 30 + "А" + ")+" * 30,
        "(?x)((А{1 000}) {1#)\n000}){1000}",
        "((А{1000})(?#(){1000}){1000}",
    ],
)
def test_a_pattern_that_would_fill_the_memory_is_refused(pattern):
    with pytest.raises(InputError, match="`pattern` repeats too much"):
        parse_template(FIELD + f"pattern = '''{pattern}'''", "t.toml", {})


def test_a_long_ordinary_pattern_is_accepted():
    pattern = r"(\d{4} ){3}\d{4}|([А-Я]+-){10}(\p{L}{1,500}[{}]+){20}"
    assert parse_template(FIELD + f"pattern = '{pattern}'", "t.toml", {}).fields[0].pattern == pattern


@pytest.mark.parametrize("key", ["background = '{}'\n" + FIELD, FIELD + "one_of = '{}'"])
def test_a_template_from_text_names_no_file_but_those_given(tmp_path, key):
    folder, private = tmp_path / "project", tmp_path / "private.txt"
    folder.mkdir()
    for path in (private, folder / "given.txt"):
        path.write_text("1")
    for files in (folder, {"given.txt": folder / "given.txt"}):
        assert parse_template(key.format("given.txt"), "t", files).files == ("t", str(folder / "given.txt"))
        for name in (private, "../private.txt", "..\\private.txt", "C:private.txt"):
            with pytest.raises(InputError, match=r"outside the template's folder|did not come with"):
                parse_template(key.format(name), "t", files)
    try:
        (folder / "link.txt").symlink_to(private)
    except OSError:
        pytest.skip("this user may make no links")
    with pytest.raises(InputError, match="outside"):
        parse_template(key.format("link.txt"), "t", folder)


def test_the_keys_added_to_version_1_open():
    template = load_template(FIXTURES / "form-v1-marks.toml")
    fields = {field.name: field for field in template.fields}
    assert (fields["address"].free, fields["address"].cells) == (True, ((20, 64, 165, 18),))
    assert fields["smokes"].cells[2] == (114, 94, 13, 5) and fields["pains"].multiple
    assert (fields["number"].bubbles, fields["number"].cells[13]) == ("0123456789", (26, 128.5, 4.5, 4.5))
    assert (fields["r_2"].replaces, fields["fix"].task, template.tasks("a")[2]) == (
        "a_2",
        "task",
        fields["a_2"],
    )
    assert [name for name, field in fields.items() if field.is_written][:5] == [
        "surname",
        "mail",
        "address",
        "born",
        "a_1",
    ]
    assert msgspec.json.decode(msgspec.json.encode(template), type=type(template)) == template


NAMES = ("a", "a_1", "task", "round", "word", "line", "", "\0", *get_args(Kind))
scalars = st.integers(-3, 300) | st.floats() | st.booleans() | st.text(max_size=4) | st.sampled_from(NAMES)
values = st.none() | scalars | st.lists(scalars | st.lists(st.integers(0, 99), max_size=4), max_size=3)
changes = st.tuples(st.integers(0, 14), st.sampled_from([*keys_of("digits"), "multiple"]), values)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(changes, min_size=1, max_size=2))
def test_any_template_prints_or_is_refused_in_one_line(changes):
    keys = tomllib.loads((FIXTURES / "form-v1-marks.toml").read_text("utf-8"))
    for place, key, value in changes:
        keys["field"][place][key] = value
        if value is None:
            del keys["field"][place][key]
    try:
        template = parse_template(msgspec.toml.encode(keys).decode(), "t.toml", {})
        assert blank_pdf(template).startswith(b"%PDF")
    except InputError as error:
        assert "\n" not in str(error) and code_of(error) and words(error, "ru") != str(error)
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
    assert sorted(len(f.cells) for f in draft.fields if f.type != "signature") == sorted(
        len(f.cells) for f in exam.template.fields
    )
    fields = (
        make_form(tmp_path / "draft.toml").read(exam.filled({"surname": "ПЕТРОВ", "school": "1257"})).fields
    )
    assert [reading.value for reading in fields.values() if reading.value] == ["ПЕТРОВ", "1257"]


def test_a_template_of_version_1_still_opens():
    template = load_template(FIXTURES / "form-v1.toml")
    assert [field.name for field in template.fields] == ["name", "born", "inn", "size", "mark_1", "mark_2"]
    assert template.fields[1].cells[2] == (36, 64, 6, 8)


def test_a_type_may_be_in_any_case(tmp_path):
    (tmp_path / "t.toml").write_text(FIELD.replace("digits", "Digits"))
    assert load_template(tmp_path / "t.toml").fields[0].type == "digits"
