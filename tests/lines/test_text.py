import cv2
import numpy as np
import pytest

import bukva
from bukva.alphabet import LETTERS
from bukva.resources import FONT
from tools.simulate import pages
from tools.simulate.degrade import Damage, degrade

LINES = ["ПРОШУ ВЫДАТЬ МНЕ СПРАВКУ", "ЩУКИН ЮРИЙ, ДОМ 40", "РЫЖИЙ ПЁС ЛЕЖАЛ У КРЫЛЬЦА"]


def written(lines=LINES, seed=0, **style):
    return pages.written_page(lines, pages.drawn_hand, np.random.default_rng(seed), **style)


def errors(grey, text):
    return pages.error_rate(bukva.read(grey).text, text)


def test_error_rate_is_edit_distance_without_punctuation():
    assert pages.error_rate("КОТ,  ПЁС\n", "КОТ ПЁС") == 0
    assert pages.error_rate("КИТ ПС1", "КОТ ПЁС") == 3 / 7
    assert pages.error_rate("", "КОТ") == 1


def test_the_development_page(shared):
    reading = bukva.read(shared / "test" / "page.jpg")
    assert (reading.layout, len(reading.text.split("\n"))) == ("text", 22)
    assert pages.error_rate(reading.text, (shared / "test" / "page.txt").read_text("utf-8")) <= 0.05


def test_print_in_fonts_left_out_of_training(fonts):
    rng = np.random.default_rng(1)
    printed = [pages.printed_page(pages.prose(rng, 4, 44), font) for font in fonts]
    assert np.mean([errors(page.grey, page.text) for page in printed]) <= 0.005


@pytest.mark.parametrize("slant", [0, 0.35])
@pytest.mark.parametrize("paper", pages.PAPERS)
def test_handwriting_on_each_paper(paper, slant):
    page = written(paper=paper, slant=slant, gap=0.15)
    reading = bukva.read(page.grey)
    assert reading.layout == "text"
    assert pages.error_rate(reading.text, page.text) <= 0.08


def test_real_glyphs_of_other_writers(shared):
    rng = np.random.default_rng(2)
    archives = [shared / "test" / "comnist.zip", shared / "test" / "numbers.zip"]
    samples = [
        pages.written_page(pages.prose(rng, 4), pages.writer_hand(archives, rng), rng) for _ in range(6)
    ]
    assert np.mean([errors(page.grey, page.text) for page in samples]) <= 0.07


def test_letters_that_touch_are_cut_apart():
    ink = np.hstack([pages.font_hand()(letter, 48, None)[:48, 1:-1] for letter in "ЗАКАТХОТА"])
    assert cv2.connectedComponents((ink > 96).view(np.uint8))[0] - 1 <= 6
    assert bukva.read(np.pad(~ink, 40, constant_values=255)).text == "ЗАКАТХОТА"


@pytest.mark.parametrize(
    "text",
    [
        "ЫЙ ЁЖ ЮЛА МЫЛО",
        "ЗОЯ И 300 ОЧКОВ",
        "ДОМ 30 КВАРТИРА 4",
        "ЦЕНА 12,50 РУБ.",
        "8-900-304-40-03",
        "КТО? ВОТ: (ОН), ДА!",
        "ЖЫРЩЪК ЦЫЭЙЬ ГЙЮ",  # nothing like Russian, and so no business of the letter statistics
        "Б6 В8 А12К",
    ],
)
def test_a_printed_line_is_read_exactly(text):
    assert bukva.read(pages.printed_page([text]).grey).text == text


def test_touching_serifs_and_bars_are_not_erased_as_rules(fonts):
    text = "ВЫШЛИ ГОТОВ УВИДЕТЬ ЭТОТ"
    serifs = [font for font in fonts if "Serif" in font.name]
    assert np.mean([errors(pages.printed_page([text], font, 20).grey, text) for font in serifs]) < 0.04


def test_squared_paper_inside_a_frame():
    page = written(paper="squared")
    grey = np.pad(page.grey, 150, constant_values=250)
    cv2.rectangle(grey, (40, 40), (grey.shape[1] - 40, len(grey) - 40), 60, 2)
    assert errors(grey, page.text) <= 0.08


def test_an_underlined_word():
    grey = pages.printed_page(["ИВАНОВ"]).grey.copy()
    grey[108:110, 66:-66] = 0
    assert bukva.read(grey).text == "ИВАНОВ"


def test_a_heading_is_read_with_the_text_under_it():
    heading, body = pages.printed_page(["ЗАЯВЛЕНИЕ"], FONT, 90).grey, pages.printed_page(LINES).grey
    grey = np.vstack(
        [np.pad(part, ((0, 0), (0, 1400 - part.shape[1])), mode="edge") for part in (heading, body)]
    )
    assert bukva.read(grey).text.split("\n") == ["ЗАЯВЛЕНИЕ", *LINES]


def test_an_alphabet_leaves_a_space_for_what_it_lacks():
    assert bukva.read(pages.printed_page(["12,50 304"]).grey, alphabet="digits").text == "12 50 304"
    assert set(bukva.read(written().grey, alphabet="letters").text) <= set(LETTERS + " \n")


@pytest.mark.parametrize(
    "damage",
    [
        Damage(turns=1, skew=-10),
        Damage(150, turns=2, quality=70),
        Damage(600, turns=3, skew=4),
        Damage(200, bilevel="dither", noise=3),
        Damage(perspective=0.04, table=0.1, shadow=0.5, noise=4, blur=0.05),
    ],
    ids=["sideways", "150 dpi upside down", "600 dpi", "fax", "photo"],
)
def test_a_damaged_page(damage):
    page = written(paper="lined")
    grey = degrade(np.pad(page.grey, 250, constant_values=250), damage, np.random.default_rng(0))
    assert errors(grey, page.text) <= 0.08


@pytest.mark.parametrize("turns", range(4))
def test_boxes_are_in_the_picture_as_given(turns):
    grey = np.ascontiguousarray(np.rot90(pages.printed_page(LINES, FONT, 70).grey, turns))
    reading = bukva.read(grey)
    assert reading.text == "\n".join(LINES)
    covered = np.zeros(grey.shape, bool)
    for left, top, width, height in (character.box for character in reading.characters):
        covered[top : top + height, left : left + width] = True
        assert max(width, height) < 110
    assert covered[grey < 128].mean() > 0.98


def test_small_letters_come_back_as_capitals():
    assert bukva.read(pages.printed_page([line.capitalize() for line in LINES]).grey).text == "\n".join(LINES)


def test_joined_up_scrawl_is_never_sure():
    rng, grey = np.random.default_rng(0), np.full((700, 1500), 255, np.uint8)
    for row, word in np.ndindex(6, 5):
        time = np.linspace(0, 12 * np.pi, 300)
        rise = np.interp(time, np.linspace(0, 12 * np.pi, 13), rng.uniform(10, 30, 13))
        points = np.stack(
            [60 + 280 * word + 6 * time + 12 * np.cos(time), 100 * row + 90 + rise * np.sin(time)], 1
        )
        cv2.polylines(grey, [points.astype(np.int32)], False, 30, 3, cv2.LINE_AA)
    reading = bukva.read(grey)
    assert all(character.doubtful for character in reading.characters)
