"""The whole job in Firefox, in Russian, by touch."""

import shutil

import openpyxl
import pytest

from tests.web.firefox import ENTER, firefox


def test_from_an_empty_page_to_a_workbook(site, workspace, scan, wait_until, tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("needs Firefox on PATH")
    with firefox(program, tmp_path) as page:
        page.open(site(), 900, 1100)
        page.tap("#language", "RU")
        page.tap("#project-new", "Новый проект")
        page.find("#question-answer")
        page.type(f"Зачёт{ENTER}")
        page.tap("#form-empty")
        page.tap("#field-draw")
        paper = page.find("#paper")
        page.swipe(
            *(
                (paper["x"] + x * paper["width"] / 210, paper["y"] + y * paper["width"] / 210)
                for x, y in ((20, 72), (40, 76), (62, 80))
            )
        )
        page.find("#entries button", "Поле")
        page.tap("#form-next")
        page.find("#scans-drop")

        (tmp_path / "1.png").write_bytes(
            scan(workspace.project("Зачёт").template(), Фамилия="ИВАНОВА", Поле="2468")
        )
        page.choose("#scans-drop-input", tmp_path / "1.png")
        page.find("#scans-counts dd", "1")
        page.tap("#steps a", "Итоги")
        page.tap("#table a", "ИВАНОВА")
        page.find("#value", "ИВАНОВА")
        page.type("петрова")
        page.tap("#submit")
        page.find("#review-message", "Сохранено")
        page.tap("#steps a", "Итоги")
        page.find("#table .reviewed", "ПЕТРОВА")
        page.tap("#table-exports button", "Excel")
        book = tmp_path / "Зачёт.xlsx"
        wait_until(lambda: book.exists() and book.stat().st_size)
        assert not page.faults
    assert {"ПЕТРОВА", "2468"} <= {str(cell.value) for cell in openpyxl.load_workbook(book).active[2]}
