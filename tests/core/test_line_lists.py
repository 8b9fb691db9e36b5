"""Lists of pictures that are labelled with whole strings."""

import shutil

import numpy as np
import pytest
from PIL import Image

from bukva import InputError
from bukva.datasets.pictures import line_samples

LABELS = ["12,5", "", "ДОМ 5, КВ 7"]
LIST = "file;text\n0.png;12,5\n1.png;\n2.png;ДОМ 5, КВ 7\n"


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "outer" / "строки").mkdir(parents=True)
    for number in range(3):
        Image.new("L", (30 + number, 10), 255).save(folder / f"{number}.png")
    return folder


def read(source, encoding=None):
    errors = []
    chunks = list(line_samples(source, encoding, errors.append))
    return [label for chunk in chunks for label in chunk.labels], [str(error) for error in errors]


def zipped(folder):
    return folder.parent / shutil.make_archive(folder.parent / "lines", "zip", folder)


@pytest.mark.parametrize(
    "text",
    [
        LIST,
        LIST.replace(";", ","),
        LIST.replace(";", "\t").replace("\n", "\r\n"),
        "Список\n\n" + LIST.replace(";", "|"),
        LIST.partition("\n")[2],
        '\ufeffОбразцы,,\nТекст,Файл,\n"12,5",0.png,\n,1.png,\n,,\n"ДОМ 5, КВ 7",./2.png,\n',
    ],
)
def test_a_list_is_read_however_it_is_saved_and_packed(folder, text):
    (folder / "Labels.CSV").write_bytes(text.encode())
    for source in (folder / "Labels.CSV", folder, folder.parent, zipped(folder), zipped(folder.parent)):
        assert read(source) == (LABELS, [])


def test_what_is_ambiguous_or_missing_is_named(folder):
    with pytest.raises(InputError, match=r"has no labels\.csv"):
        read(folder)
    (folder / "labels.csv").write_text("0.png,12,5\n1.png,7\n")
    with pytest.raises(InputError, match="which column"):
        read(folder)
    (folder / "labels.csv").write_text("file,text,writer\n0.png,12,5,me\n1.png,7,me\n2.png\n9.png,1,me\n")
    for source in (folder, zipped(folder)):
        labels, errors = read(source)
        assert labels == ["7"] and len(errors) == 3
        assert "line 2" in errors[0] and "line 4" in errors[1] and "9.png" in errors[2]
    (folder / "labels.csv").write_text(LIST, "cp1251")
    with pytest.raises(InputError, match="UTF-8"):
        read(zipped(folder))
    assert read(zipped(folder), "cp1251") == (LABELS, [])


def test_a_damaged_list_or_zip_gives_an_input_error_at_worst(folder):
    (folder / "labels.csv").write_text(LIST, "utf-8")
    rng, refused = np.random.default_rng(0), 0
    for file in (zipped(folder), folder / "labels.csv"):
        whole = np.frombuffer(file.read_bytes(), np.uint8)
        for _ in range(300):
            damaged = whole.copy()
            damaged[rng.integers(len(whole), size=3)] = rng.choice([*b'\0\n\r";, /.\xff'], 3)
            file.write_bytes(damaged.tobytes())
            try:
                read(file)
            except InputError:
                refused += 1
    assert 0 < refused < 600
