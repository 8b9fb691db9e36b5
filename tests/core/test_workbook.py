import datetime
import os
import subprocess
import sys
import tracemalloc
from decimal import Decimal

import openpyxl
import pytest

from bukva.runtime.workbook import Cell, open_workbook, typed

RISKY = ["=1+1", "+7 916", "@A1", "<r><t>x</t></r>", "http://a.example", "{=A1}", "007", "1" * 20]


def test_numbers_and_dates_arrive_as_such_and_text_as_text(tmp_path):
    with open_workbook(tmp_path / "t.xlsx") as book:
        sheet = book.sheet("t", header=["=a"])
        sheet.add(map(typed, ["-12,50", "1988-03-14", "0,5", "123456789012345", "1988-02-30"]))
        sheet.add(map(typed, RISKY))
        sheet.add([Cell("", "doubtful"), True, None, Cell(0.25, percent=True)])
    header, values, texts, rest = openpyxl.load_workbook(tmp_path / "t.xlsx")["t"].rows
    expected = [-12.5, datetime.datetime(1988, 3, 14), 0.5, 123456789012345, "1988-02-30"]
    assert [cell.value for cell in values[:5]] == expected
    assert values[0].number_format == "0.00"
    assert [(cell.value, cell.data_type) for cell in (header[0], *texts)] == [
        (t, "s") for t in ("=a", *RISKY)
    ]
    assert (rest[0].fill.fgColor.rgb, rest[1].value, rest[3].value) == ("FFFFEB9C", True, 0.25)


def test_merged_cells_keep_their_neighbours(tmp_path):
    with open_workbook(tmp_path / "t.xlsx") as book:
        sheet = book.sheet("t", ruled=True)
        sheet.add([Cell("a", rows=2, columns=2), "covered", "b"])
        sheet.add([None, None, "c"])
    read = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert list(read.values) == [("a", None, "b"), (None, None, "c")]
    assert str(read.merged_cells) == "A1:B2"


def test_sheets_are_filled_in_turns_under_names_that_excel_takes(tmp_path):
    for name in ("t.xlsx", "t.csv"):
        with open_workbook(tmp_path / name) as book:
            sheets = [book.sheet(title) for title in ("9/А: " + "я" * 40, "9?а  " + "я" * 40)]
            for row in ([Decimal("1.50"), True], ["=1", datetime.date(2020, 1, 2)]):
                for sheet in sheets:
                    sheet.add(row)
    read = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert [(len(sheet.title), sheet.max_row) for sheet in read] == [(31, 2), (31, 2)]
    table = "1,50;1\r\n'=1;2020-01-02\r\n"
    assert (tmp_path / "t.csv").read_bytes().decode() == f"\ufeff{table}\r\n{table}"


def test_memory_does_not_grow_with_the_rows(tmp_path):
    def peak(rows):
        tracemalloc.start()
        with open_workbook(tmp_path / "t.xlsx") as book:
            sheet = book.sheet("t")
            for row in range(rows):
                sheet.add([f"{row:0200}"])
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    peak(1)
    assert peak(6000) < peak(1000) + 300_000  # the added text alone is a megabyte


FULL_DISK = """
import os, resource, sys
from bukva.errors import InputError
from bukva.runtime.workbook import open_workbook

for name, rows, limit in [("t.xlsx", 2000, 20_000), ("t.xlsx", 1, 500), ("t.xlsx", 20, 9000), ("t.csv", 2000, 999)]:
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    try:
        with open_workbook(name) as book:
            for sheet in [book.sheet(str(number)) for number in range(8)]:
                for row in range(rows):
                    sheet.add([os.urandom(50).hex()])
    except InputError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="limits the size of files as only Unix can")
def test_a_full_disk_gives_one_line_and_leaves_nothing(tmp_path):
    """The limits strike among the rows, among the workbook's parts and in its archive."""
    paths = os.pathsep.join(map(os.path.abspath, sys.path))
    settings = os.environ | {"TMPDIR": str(tmp_path), "PYTHONPATH": paths}
    command = [sys.executable, "-B", "-X", "dev", "-c", FULL_DISK]
    run = subprocess.run(command, cwd=tmp_path, env=settings, capture_output=True, text=True, check=False)
    assert (run.stderr, list(tmp_path.iterdir())) == ("", [])
    assert [line.split(":")[1] for line in run.stdout.splitlines()] == [" cannot be written"] * 4
