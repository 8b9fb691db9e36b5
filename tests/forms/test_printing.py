from pathlib import Path

import cv2
import numpy as np
import pytest

from bukva import InputError, UsageError
from bukva.forms.codes import copy_code, room_for_code
from bukva.forms.printing import blank_pdf
from bukva.forms.straight_page import FINE, StraightPage
from bukva.forms.template import load_template, parse_template
from bukva.imaging.files import load_page, open_pages
from tools.simulate.degrade import Damage, degrade

FIXTURES = Path(__file__).parents[1] / "fixtures"
EXAMPLES = Path(__file__).parents[2] / "examples" / "forms"
TWO_PAGES = """
page = [148, 105]
field = [
    { name = "a", type = "digits", at = [20, 50], cells = 4 },
    { name = "b", type = "digits", at = [90, 75], cells = 4, page = 2 },
]"""


def straight(grey, blank, template):
    size = [round(side * FINE) for side in template.size]
    scan, printed = (cv2.resize(page, size, interpolation=cv2.INTER_AREA) for page in (grey, blank))
    return StraightPage(scan, ~printed, {})


def test_a_template_of_the_first_release_is_drawn_as_that_release_drew_it():
    page = load_page(blank_pdf(load_template(FIXTURES / "form-v1.toml"))).grey
    released = cv2.imread(str(FIXTURES / "form-v1-blank.png"), cv2.IMREAD_GRAYSCALE)
    assert (
        cv2.absdiff(cv2.resize(page, released.shape[::-1], interpolation=cv2.INTER_AREA), released).max() < 40
    )


def test_each_copy_has_its_own_code_on_every_page_and_so_has_each_print_run():
    template = parse_template(TWO_PAGES, "t.toml", {})
    blanks = [page.grey for page in open_pages(blank_pdf(template))]
    pages = [page.grey for copies in (2, 1) for page in open_pages(blank_pdf(template, copies))]
    codes = [copy_code(straight(page, blanks[index % 2], template)) for index, page in enumerate(pages)]
    assert codes[::2] == codes[1::2] and len(set(codes) - {""}) == 3
    assert copy_code(straight(blanks[0], blanks[0], template)) == ""


@pytest.mark.parametrize(
    "damage",
    [
        Damage(100, blur=0.08, noise=6, bilevel="threshold"),
        Damage(200, shadow=0.3, blur=0.05, bilevel="dither"),
        Damage(110, curl=0.5, shadow=0.55, blur=0.25, noise=6, quality=60),
    ],
)
def test_a_code_is_read_from_a_fax_and_a_photo(damage):
    template = load_template(FIXTURES / "form-v1.toml")
    blank, copy = (load_page(blank_pdf(template, copies)).grey for copies in (None, 1))
    code = copy_code(straight(copy, blank, template))
    assert (
        code and copy_code(straight(degrade(copy, damage, np.random.default_rng(0)), blank, template)) == code
    )


def test_a_code_from_the_back_of_the_sheet_is_not_this_page_s():
    template = load_template(FIXTURES / "form-v1.toml")
    blank, copy = (load_page(blank_pdf(template, copies)).grey for copies in (None, 1))
    assert copy_code(straight(cv2.subtract(blank, ~copy[:, ::-1] // 4), blank, template)) == ""


def test_the_desk_around_a_sheet_does_not_hide_its_code():
    template = load_template(FIXTURES / "form-v1-marks.toml")
    blank, copy = (load_page(blank_pdf(template, copies)).grey for copies in (None, 1))
    assert copy_code(straight(np.pad(copy[80:-80, 80:-80], 80, constant_values=30), blank, template))


def test_an_existing_blank_gets_its_code_on_bare_paper():
    template = load_template(EXAMPLES / "exam.toml")
    blank, copy = load_page(template.background[0]).grey, load_page(blank_pdf(template, 1)).grey
    x, y, width, height = (round(length * 300 / 25.4) for length in room_for_code(blank, template, 1))
    assert blank[y - 30 : y + height + 30, x - 30 : x + width + 30].min() == 255
    assert copy_code(straight(copy, blank, template))


def test_a_full_page_and_a_senseless_number_of_copies_are_refused():
    full = 'page = [100, 100]\nfield = [{ name = "a", type = "text", at = [16, 16], size = [68, 68] }]'
    with pytest.raises(InputError, match="page 1 has no room"):
        blank_pdf(parse_template(full, "t.toml", {}), 1)
    with pytest.raises(UsageError, match="from 1 to"):
        blank_pdf(parse_template(TWO_PAGES, "t.toml", {}), 0)


def test_every_kind_of_field_is_drawn_in_its_shape():
    template = load_template(FIXTURES / "form-v1-marks.toml")
    page = load_page(blank_pdf(template)).grey
    for field in template.fields:
        for x, y, width, height in np.array(field.cells) * 300 / 25.4:
            spots = {"top": (0.5, 0), "bottom": (0.5, 1), "corner": (0, 0), "middle": (0.5, 0.5)}
            inked = set()
            for name, (across, down) in spots.items():
                reach = 12 if name == "middle" else 2
                column, row = round(x + across * width), round(y + down * height)
                if page[row - reach : row + reach, column - reach : column + reach].min() < 200:
                    inked.add(name)
            wanted = {
                "box": {"top", "bottom", "corner"} | ({"middle"} if field.lines == 2 else set()),
                "round": {"top", "bottom", "middle"},
                "line": {"bottom"},
                "word": {"middle"},
            }
            assert inked == wanted[field.shape], field.name
