import csv
import io
import json
import os
import struct
import subprocess
import sys
import threading
import zlib
from pathlib import Path

import openpyxl
import pytest
from PIL import Image

from bukva.cli.main import _expanded
from bukva.runtime.processes import _Process, ahead


def table_of(text):
    """The rows of a CSV as Russian Excel opens it."""
    assert text.startswith("\ufeff")
    return list(csv.DictReader(io.StringIO(text[1:]), delimiter=";"))


@pytest.fixture
def scans(tmp_path, printed):
    folder = tmp_path / "мои сканы"
    folder.mkdir()
    for name, letter in (("скан 10.png", "Ю"), ("скан 2.JPG", "Ж"), ("=1+1.png", "Я")):
        Image.fromarray(printed(letter)).save(folder / name)
    (folder / "Thumbs.db").write_text("not a scan")
    return folder


def test_one_file_gives_its_text_alone(cli, scans):
    result = cli("read", scans / "скан 10.png")
    assert (result.code, result.out, result.messages) == (0, "Ю\n", [])


def test_a_folder_in_each_format(cli, scans, monkeypatch):
    monkeypatch.chdir(scans)
    assert cli("read", ".").out == "=1+1.png: Я\nскан 2.JPG: Ж\nскан 10.png: Ю\n"
    rows = table_of(cli("read", ".", "--format", "csv").out)
    assert 0.5 < float(rows[0]["confidence"].replace(",", ".")) <= 1 and "." not in rows[0]["confidence"]
    assert [(row["file"], row["text"]) for row in rows[:2]] == [("'=1+1.png", "Я"), ("скан 2.JPG", "Ж")]
    record = json.loads(cli("read", ".", "--format", "json").out.splitlines()[0])
    assert list(record) == ["file", "page", "text", "confidence", "doubtful", "characters"]
    assert list(record["characters"][0]) == ["text", "confidence", "doubtful", "box", "alternatives"]


def test_bad_files_get_a_line_each_and_the_rest_are_read(cli, scans):
    good = (scans / "скан 10.png").read_bytes()
    header = b"IHDR" + struct.pack(">II", 13_000, 13_000) + good[24:29]
    bad = {
        "empty.png": (b"", "empty"),
        "text.png": (b"hello", "not an image"),
        "cut.png": (good[: len(good) // 2], "truncated"),
        "cut.jpg": ((scans / "скан 2.JPG").read_bytes()[:-200], "truncated"),
        "huge.png": (
            good[:12] + header + struct.pack(">I", zlib.crc32(header)) + good[33:],
            "limit of 150 megapixels",
        ),
        "bad.pdf": (b"%PDF-1.4 and no more", "cannot be decoded"),
    }
    for name, (data, _) in bad.items():
        (scans / name).write_bytes(data)
    result = cli(
        "read",
        *(scans / name for name in bad),
        scans / "missing.png",
        scans / "скан 10.png",
        "--format",
        "json",
    )
    records = [json.loads(line) for line in result.out.splitlines()]
    assert result.code == 1 and len(result.messages) == len(bad) + 1 and records[-1]["text"] == "Ю"
    for (name, (_, cause)), message, record in zip(bad.items(), result.messages, records, strict=False):
        assert name in message and cause in message and list(record) == ["file", "error", "code"]


@pytest.mark.parametrize(
    "option",
    [
        ["--alphabet", "§"],
        ["--layout", "round"],
        ["--min-confidence", "2"],
        ["--overlay", "x.doc"],
        ["-o", "x.doc"],
        ["-o", "x.txt", "--format", "json"],
        ["--format", "csv", "--alphabet", "§"],
    ],
)
def test_a_wrong_call_exits_with_2(cli, scans, option):
    result = cli("read", scans, *option)
    assert (result.code, result.out) == (2, "")


def test_min_confidence_marks_a_reading(cli, scans):
    result = cli("read", scans / "=1+1.png", "--min-confidence", "1")
    assert result.out == "Я\n" and "doubtful: Я" in result.messages[0]


def test_overlays_overwrite_no_input(cli, scans, tmp_path):
    assert cli("read", scans, "--overlay", scans / "скан 10.png").code == 2
    assert cli("read", scans, "--overlay", tmp_path / "found").code == 0
    assert len(list((tmp_path / "found").glob("*.png"))) == 3


def test_the_program_prints_utf8_and_help_loads_nothing_heavy(scans):
    def run(*arguments):
        environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
        return subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "bukva", *arguments],
            capture_output=True,
            env=environment,
            check=True,
        )

    reading = run("read", scans / "=1+1.png")
    assert reading.stdout.decode().strip() == "Я" and b"fastapi" not in reading.stderr
    assert b"numpy" not in run("--help").stderr


def test_many_files_and_pages_come_in_order_from_several_processes(cli, scans, printed, monkeypatch):
    first, *rest = (Image.fromarray(printed(letter, 200)) for letter in "ДЖЯ")
    first.save(scans / "pages.tif", save_all=True, append_images=rest)
    (scans / "bad.pdf").write_text("%PDF-1.4 and no more")
    for number in range(40):
        Image.fromarray(printed("БГДЖЮЯ"[number % 6])).save(scans / f"{number}.png")
    alone = cli("read", scans, "--overlay", scans.parent / "found")
    ask, enlist, answers = _Process.ask, _Process.enlist, []
    monkeypatch.setattr(_Process, "ask", lambda *call: answers.append(ask(*call)) or answers[-1])
    monkeypatch.setattr("bukva.api.many_files.cores", lambda: 2)
    monkeypatch.setattr("bukva.api.many_files._JOB_FILES", 3)
    ready = threading.Event()
    monkeypatch.setattr(_Process, "enlist", lambda *call: (enlist(*call), ready.set()))
    monkeypatch.setattr("bukva.runtime.processes.ahead", lambda *call: ready.wait(60) and ahead(*call))
    assert cli("read", scans) == alone and alone.out.count("\n") == 46 and any(answers)


def test_a_long_document_is_opened_a_bounded_number_of_times(cli, tmp_path, printed, monkeypatch):
    text = "ДЖЯ" * 101
    first, *rest = (Image.fromarray(printed(letter, 24)) for letter in text)
    first.save(tmp_path / "long.tif", save_all=True, append_images=rest)
    opened, openings = Image.open, []
    monkeypatch.setattr(
        Image, "open", lambda *call, **options: openings.append(1) or opened(*call, **options)
    )
    monkeypatch.setattr("bukva.api.many_files.cores", lambda: 1)
    assert "".join(cli("read", tmp_path / "long.tif").out.split()) == text and len(openings) < 130


def test_each_kind_of_output_file(cli, scans, tmp_path):
    (scans / "bad.png").write_text("hello")
    for name, format in (("out.txt", "text"), ("out.jsonl", "json"), ("out.csv", "csv")):
        result = cli("read", scans, "-o", tmp_path / name)
        assert (result.code, result.out) == (1, "")
        assert (tmp_path / name).read_bytes().decode() == cli("read", scans, "--format", format).out
    cli("read", scans, "-o", tmp_path / "out.xlsx")
    rows = list(openpyxl.load_workbook(tmp_path / "out.xlsx").active.values)
    assert [row[2] for row in rows] == ["text", "Я", None, "Ж", "Ю"] and "not an image" in rows[2][5]


def test_an_output_destroys_nothing(cli, scans, tmp_path):
    output, scan = tmp_path / "out.txt", scans / "скан 10.png"
    output.write_text("mine")
    assert cli("read", tmp_path / "mistyped", "-o", output).code == 1 and output.read_text() == "mine"
    assert cli("read", output, "-o", output).code == 2
    assert "is kept as" in cli("read", scan, "-o", output).messages[0]
    assert cli("read", scan, "-o", output).messages == [f"Wrote {output}"]
    assert sorted(file.read_text("utf-8") for file in tmp_path.glob("*.txt")) == ["mine", "Ю\n"]
    before = scan.read_bytes()
    cli("read", "--overlay", scan, scans / "=1+1.png")
    assert [file.read_bytes() for file in scans.glob("скан 10 (*")] == [before]


@pytest.mark.parametrize(
    ("call", "said"),
    [
        ("reed", "нет команды reed"),
        ("read --layout glyph", "не указан аргумент FILE|FOLDER"),
        ("form export a.db", "не указан параметр --output / -o"),
        ("read a --layot glyph", "нет параметра --layot; возможно, нужен --layout"),
        ("read a -z", "нет параметра -z"),
        ("read a --layout", "после --layout не хватает значения"),
        ("read a --explain=1", "параметр --explain пишется без значения"),
        ("read a --format doc", "для --format допустимы только значения text, json, csv"),
        ("read a --min-confidence 0,5", "для --min-confidence нужно число"),
        ("read a --min-confidence 2", "значение --min-confidence должно быть от 0 до 1."),
        ("train a -o b --seed -1", "значение --seed должно быть не меньше 0."),
        ("recipes a b", "лишние аргументы: b"),
    ],
)
def test_a_wrong_call_is_explained_in_russian(cli, monkeypatch, call, said):
    monkeypatch.setenv("BUKVA_LANG", "ru")
    result = cli(*call.split())
    assert result.code == 2 and len(result.messages) == 1 and result.messages[0].startswith(f"bukva: {said}")


def test_no_arguments_show_the_help(cli):
    assert any(line.startswith("Commands:") for line in cli().messages)


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_under_standard_output_is_one_line(unbuffered):
    with Path("/dev/full").open("w") as full:
        done = subprocess.run(
            [sys.executable, "-m", "bukva", "--version"],
            stdout=full,
            stderr=subprocess.PIPE,
            text=True,
            env=os.environ | {"PYTHONUNBUFFERED": unbuffered},
        )
    assert (done.returncode, done.stderr) == (
        1,
        "bukva: the output cannot be written: No space left on device\n",
    )


def test_windows_arguments_expand_only_stars(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("scan1.jpg", "scan[1].jpg", "scan[1]b.jpg"):
        (tmp_path / name).touch()
    assert _expanded(["scan[1].jpg", "scan[1]?.jpg", "01*10"]) == ["scan[1].jpg", "scan[1]b.jpg", "01*10"]
