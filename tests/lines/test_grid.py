import cv2
import numpy as np
import pytest

import bukva
from tools.simulate import pages
from tools.simulate.degrade import Damage, degrade

ROWS = ["ЗОТОВ ЧЕХОВ ", " 4030 12-587", "ЩУКИН ЮРИЙ  "]


def celled(rows=ROWS, kind="table", **style):
    return pages.cell_page(rows, pages.font_hand(), np.random.default_rng(0), kind, **style)


def assert_reads(grey, rows, wrong=0):
    reading = bukva.read(grey)
    assert reading.layout == "grid"
    assert [len(row) for row in reading.text.split("\n")] == [len(row) for row in rows]
    assert sum(read != true for read, true in zip(reading.text, "\n".join(rows), strict=True)) <= wrong


def test_the_development_grid(shared):
    reading = bukva.read(shared / "test" / "grid.jpg")
    rows, truth = reading.text.split("\n"), "".join((shared / "test" / "grid.txt").read_text().split())
    assert [len(row) for row in rows] == [20] * 15
    assert (
        np.mean([read == true for read, true in zip("".join(rows), truth, strict=True) if true != "?"])
        >= 0.995
    )
    assert all(character.doubtful for character in reading.characters[7 * 20 + 5 : 7 * 20 + 18])


@pytest.mark.parametrize(
    "style", [{}, {"dotted": True}, {"darkness": 0.3}], ids=["solid", "dotted", "coloured"]
)
@pytest.mark.parametrize("kind", pages.CELLS)
def test_each_kind_of_cell(kind, style):
    assert_reads(celled(kind=kind, **style).grey, ROWS, wrong=1)


@pytest.mark.parametrize(
    "damage",
    [
        Damage(skew=10),
        Damage(150, skew=-10, turns=2),
        Damage(600, turns=1),
        Damage(200, bilevel="dither", noise=3),
        Damage(perspective=0.04, table=0.1, shadow=0.5, noise=4, turns=3),
    ],
    ids=["skewed", "150 dpi", "600 dpi", "fax", "photo"],
)
@pytest.mark.parametrize("kind", pages.CELLS)
def test_damaged_cells(kind, damage):
    padded = np.pad(celled(kind=kind).grey, 200, constant_values=250)
    assert_reads(degrade(padded, damage, np.random.default_rng(0)), ROWS, wrong=2)


@pytest.mark.parametrize("rows", [["7"], ["27"], list("72519"), ["    "] * 2])
def test_the_smallest_grids(rows):
    assert_reads(celled(rows, "boxes").grey, rows)


def test_a_table_cropped_inside_its_outer_border():
    rows = ["12345", "67890"]
    assert_reads(celled(rows).grey[98:-98, 98:-98], rows)


@pytest.mark.parametrize("kind", ["table", "boxes"])
def test_an_inked_over_cell_keeps_its_place_and_is_doubtful(kind):
    grey = celled(["125678", "987652"], kind).grey.copy()
    left = 94 + 2 * (84 if kind == "boxes" else 72)
    grey[94:188, left : left + 72] = 40
    assert_reads(grey, ["125678", "987652"], wrong=1)
    assert [character.doubtful for character in bukva.read(grey).characters[:4]] == [
        False,
        False,
        True,
        False,
    ]


def test_a_label_close_above_the_boxes_moves_none_of_them():
    grey = celled(["ЩЕРБАКОВА ЖАННА"], "boxes").grey.copy()
    label = ~pages.font_hand()("Имя и отчество заявителя", 20, None)
    grey[88 - len(label) : 88, 94 : 94 + label.shape[1]] = label
    assert_reads(grey, ["ЩЕРБАКОВА ЖАННА"], wrong=1)


def test_a_table_of_words_is_no_grid():
    lines = ["ИВАНОВ        1250", "ИВАНОВ        3471"]
    grey = pages.printed_page(lines).grey.copy()
    for top in (52, 118):
        for left, right in ((50, 290), (290, grey.shape[1] - 50)):
            cv2.rectangle(grey, (left, top), (right, top + 66), 0, 2)
    assert bukva.read(grey).text == "ИВАНОВ\t1250\nИВАНОВ\t3471"


def test_writing_left_unread_beside_the_cells_makes_the_page_doubtful():
    table, words = celled(["ПЕТЕРБУРГ"] * 2).grey, pages.printed_page(["ГОРОД"], height=50).grey
    grey = np.vstack([table, np.pad(words, ((0, 0), (0, table.shape[1] - words.shape[1])), mode="edge")])
    assert not bukva.read(table).doubtful
    assert bukva.read(grey).doubtful


def test_a_grid_asked_for_and_not_found_is_doubtful_text():
    reading = bukva.read(pages.printed_page(["ПЕТЕРБУРГ"]).grey, layout="grid")
    assert (reading.text, reading.layout, reading.doubtful) == ("ПЕТЕРБУРГ", "text", True)
