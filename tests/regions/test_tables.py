import datetime
import json
from pathlib import Path

import numpy as np
import openpyxl
import pytest

import bukva
from bukva.api.tables import write_readings
from bukva.recognise.tables import read_table
from bukva.regions.table_writing import cell_lines
from bukva.regions.tables import RuledTable
from bukva.results import Reading
from bukva.tables import Cell, Table
from tools.simulate import pages
from tools.simulate.degrade import Damage, degrade
from tools.simulate.tables import DPI, Style, draw_table


def lattice(rows, columns, width=200, height=60):
    """A table with the ink of its rules."""
    places = np.array([(row, column, 1, 1) for row, column in np.ndindex(rows, columns)])
    boxes = places[:, [1, 0, 2, 3]] * (width, height, width, height) + np.array([50.0, 50, 0, 0])
    grey = np.full((100 + rows * height, 100 + columns * width), 250, np.uint8)
    grey[50:-49:height, 50:-49] = grey[50:-49, 50:-49:width] = 30
    return RuledTable(boxes, places), grey


def write(grey, text, x, y):
    ink = pages.font_hand()(text, 30, None)
    place = grey[y : y + len(ink), x : x + ink.shape[1]]
    np.minimum(place, ~ink, out=place)
    return ink.shape[1]


def test_a_simulated_table_is_read_with_the_text_around_it():
    rng = np.random.default_rng(0)
    table = draw_table(["Код", "Дата", "Балл"], 5, Style(merged=True), rng, pages.font_hand())
    reading = bukva.read(degrade(table.grey, Damage(200, skew=1, noise=2), rng, DPI))
    title, *lines = reading.text.split("\n")
    assert reading.layout == "table" and "ИМУЩЕСТВА" in title
    assert [line.count("\t") for line in lines] == [3] * 8
    rows = reading.to_dict()["tables"][0]["rows"]
    cells = {place: rows[place[0]][place[1]] for place in table.cells}
    assert all((cell["rows"], cell["columns"]) == place[2:] for place, cell in cells.items())
    assert all(bool(cells[place]["text"]) == bool(text) for place, text in table.cells.items())
    assert sum(cells[place]["text"] != text for place, text in table.cells.items()) <= 2


def test_writing_over_a_rule_stays_in_its_own_cell():
    ruled, grey = lattice(1, 3)
    width = write(grey, "10580", 262 - write(grey.copy(), "10580", 0, 0), 65)
    (line,), _ = cell_lines(ruled, grey)
    assert line.cell == 0 and line.corner[0] + line.grey.shape[1] >= 262 and line.grey.shape[1] > width


def test_a_cell_of_two_lines_gives_both():
    ruled, grey = lattice(1, 2, height=100)
    for y in (60, 105):
        write(grey, "ДОМ", 70, y)
    assert [line.cell for line in cell_lines(ruled, grey)[0]] == [0, 0]


def test_a_column_settles_its_doubtful_cells_but_not_its_heading_or_a_word():
    free = ["ЦЕНА", "12", "З0", "45,5", "7", "18", "НЕТ"]
    ruled, grey = lattice(len(free), 1)
    for row in range(len(free)):
        write(grey, "00", 70, 65 + 60 * row)

    def read(crops, kind):
        texts = ["30"] * len(crops) if kind == "number" else free
        return [Reading(text, 0.9, text in ("З0", "НЕТ", "ЦЕНА"), ()) for text in texts]

    table, _ = read_table(ruled, grey, read, lambda boxes: boxes.astype(int))
    assert (table.text.split(), table.headings) == (["ЦЕНА", "12", "30", "45,5", "7", "18", "НЕТ"], 1)


def test_excel_gets_numbers_dates_codes_merges_and_doubts(tmp_path):
    def cell(text, doubtful=False, rows=1, columns=1):
        return Cell(text, 1.0, doubtful, (0, 0, 1, 1), rows, columns)

    table = Table(
        (
            (cell("2024"), cell("ПРИНЯТО", columns=2), cell("", rows=0, columns=0)),
            (cell("0071"), cell("1 250,50", doubtful=True), cell("14.03.24")),
            (cell("5230"), cell("=1+1"), cell("")),
        ),
        headings=1,
    )
    reading = Reading(f"ОПИСЬ\n{table.text}\nКОНЕЦ", 1.0, True, (), "a.png", tables=(table,))
    write_readings([reading], tmp_path / "t.xlsx")
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert list(sheet.values) == [
        ("ОПИСЬ", None, None),
        ("2024", "ПРИНЯТО", None),
        ("0071", 1250.5, datetime.datetime(2024, 3, 14)),
        ("5230", "=1+1", None),
        ("КОНЕЦ", None, None),
    ]
    assert "B2:C2" in sheet.merged_cells and sheet["B4"].data_type == "s"
    assert [sheet[at].fill.fgColor.rgb == "FFFFEB9C" for at in ("A3", "B3")] == [False, True]


@pytest.mark.parametrize("name", ["printed.png", "screenshot.png"])
def test_the_printed_development_tables(shared, name):
    text = bukva.read(shared.parent / "cases" / "inventory" / name).text
    assert text == "1\t44\t\t0\n2\t\t0,5\t0\n3\t157\t-18\t0\n\t7\t12\t0"


def test_the_development_inventory(shared):
    folder = shared.parent / "cases" / "inventory"
    (table,) = bukva.read(folder / "scan.jpg").tables
    truth = json.loads((folder / "truth.json").read_text("utf-8"))
    read = [[cell.text for cell in row[1:]] for row in table.rows[1:]]
    assert np.count_nonzero(np.array(read) == np.array(truth)) >= 57


def test_a_neighbours_stroke_along_a_rule_is_not_read_as_a_1():
    (table,) = bukva.read(Path(__file__).parents[2] / "examples" / "inventory.jpg").tables
    assert [table.rows[row][3].text for row in (6, 9)] == ["25.07.22", "09.11.21"]
    assert table.rows[9][2].text == "МЕЛ" or table.rows[9][2].doubtful
