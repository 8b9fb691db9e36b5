"""One small job from the blank to the workbook, which between its steps calls nearly every dependency."""

import openpyxl
from PIL import Image

from bukva.api.rehearsal import draw_form
from bukva.forms.batch import Batch


def test_print_read_review_and_export(cli, tmp_path, monkeypatch):
    template, scan = draw_form(tmp_path)
    batch, table = tmp_path / "партия.db", tmp_path / "итог.xlsx"
    assert cli("form", "print", template, "-o", tmp_path / "copies.pdf", "--copies", 2).code == 0
    assert cli("form", "read", template, scan, "-o", table, "--batch", batch).code == 0
    with Batch(batch) as store:
        name = store.next_field()
        store.correct(name.id, "ПЕТРОВ", name.revision)
    assert cli("form", "export", batch, "-o", table).code == 0
    header, row = openpyxl.load_workbook(table).worksheets[0].values
    values = dict(zip(header, row, strict=True))
    assert (values["name"], f"{values['born']:%d.%m.%Y}", values["sum"]) == ("ПЕТРОВ", "14.03.1988", 125)
    assert [file.name for file in tmp_path.glob("*.xlsx")] == [table.name]

    monkeypatch.setenv("BUKVA_LANG", "ru")
    for command in (["export", batch], ["read", template, scan]):
        assert cli("form", *command, "-o", table, "--translate").code == 0
        assert openpyxl.load_workbook(table)["Бланки"]["A1"].value == "Файл"


def test_a_cut_out_is_read_as_its_type(cli, printed, tmp_path):
    Image.fromarray(printed("14.03.1988")).save(crop := tmp_path / "date.png")
    assert cli("read", crop, "--type", "date").out == "1988-03-14\n"
    assert cli("read", crop, "--layout", "line").out == "14.03.1988\n"
    assert cli("read", crop, "--type", "date", "--layout", "table").code == 2
    assert cli("read", crop, "--type", "colour").code == 2
