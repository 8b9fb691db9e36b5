import cv2
import numpy as np
import pytest

from bukva.regions.bubbles import find_bubbles
from bukva.regions.finder import find_regions
from bukva.regions.straighten import level_page
from tools.simulate import pages
from tools.simulate.degrade import Damage, degrade
from tools.simulate.tables import DPI, Style, draw_table

ROWS = ["ЗОТОВ ЧЕХОВ ", " 4030 12-587", "ЩУКИН ЮРИЙ  "]
PHOTO = Damage(200, skew=5, perspective=0.04, curl=0.5, table=0.1, shadow=0.5, blur=0.08, noise=4)


def regions_of(grey):
    return find_regions(level_page(grey).ink)


@pytest.mark.parametrize("style", [{}, {"dotted": True}, {"darkness": 0.3}], ids=["solid", "dotted", "pale"])
@pytest.mark.parametrize("kind", pages.CELLS)
def test_each_kind_of_cell_is_found_under_its_writing(kind, style):
    grey = pages.cell_page(ROWS, pages.font_hand(), np.random.default_rng(0), kind, **style).grey
    assert [len(row) for row in regions_of(grey).rows] == [12] * 3


@pytest.mark.parametrize(("cell", "ground"), [(35, 0), (0, 35)], ids=["grey cells", "white cells on a tint"])
def test_cells_with_no_border(cell, ground):
    ink = np.zeros((200, 500), np.uint8)
    ink[30:170, 20:480] = ground
    for left in range(50, 430, 38):
        ink[75:120, left : left + 32] = cell
    assert [len(row) for row in find_regions(ink).rows] == [10]


@pytest.mark.parametrize(
    ("style", "damage"),
    [
        (Style(merged=True, shaded=True), PHOTO),
        (
            Style(darkness=0.3, rule=0.13, writing=0.72, overrun=0.5),
            Damage(150, skew=-2, noise=4, quality=70),
        ),
        (Style(dotted=True, merged=True, row=6.5), Damage(200, skew=1, blur=0.05)),
    ],
    ids=["merged and shaded, photographed", "faint and overrun", "dotted"],
)
def test_a_table_keeps_its_rows_columns_and_merged_cells(style, damage):
    rng = np.random.default_rng(0)
    table = draw_table(["Код", "Наименование товара", "Балл", "Дата"], 6, style, rng)
    (found,) = [one for one in regions_of(degrade(table.grey, damage, rng, DPI)).tables if one.is_evident]
    assert list(map(tuple, found.places.tolist())) == list(table.cells)


def ruled(xs, ys, size=(330, 700)):
    ink = np.zeros(size, np.uint8)
    for x in xs:
        cv2.line(ink, (x, 20), (x, 300), 220, 2)
    for y in ys:
        cv2.line(ink, (20, y), (680, y), 220, 2)
    return ink


def test_a_table_needs_no_frame():
    (table,) = find_regions(ruled([200, 400, 550], [76, 132, 188, 244])).tables
    assert table.shape == (5, 4)


def test_a_line_through_a_row_strikes_it_out():
    (table,) = find_regions(ruled([20, 200, 400, 680], [20, 76, 132, 160, 188, 244, 300])).tables
    assert table.shape == (5, 3)


@pytest.mark.parametrize("paper", pages.PAPERS)
def test_writing_paper_is_no_table(paper):
    rng = np.random.default_rng(0)
    page = pages.written_page(pages.prose(rng, 4), pages.drawn_hand, rng, paper)
    assert not any(table.is_evident for table in regions_of(page.grey).tables)


def test_bubbles_are_found_filled_or_not_and_letters_are_none():
    ink = np.zeros((300, 700), np.uint8)
    for row, column in np.ndindex(3, 4):
        filled = cv2.FILLED if row == column else 2
        cv2.ellipse(ink, (60 + 70 * column, 50 + 60 * row), (24, 17), 0, 0, 360, 200, filled)
    cv2.line(ink, (20, 20), (100, 80), 200, 3)  # a stroke through one
    word = ~pages.font_hand()("ОКОЛО ДОМОВ", 32, None)
    ink[240 : 240 + len(word), 40 : 40 + word.shape[1]] = ~word
    bubbles = find_bubbles(ink, 8)
    assert len(bubbles) == 12 and bubbles[:, 1].max() < 200


def test_the_development_grid(shared):
    grey = cv2.imread(str(shared / "test" / "grid.jpg"), cv2.IMREAD_GRAYSCALE)
    assert [len(row) for row in regions_of(grey).rows] == [20] * 15
