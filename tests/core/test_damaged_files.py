"""Every reader, on seeded corruptions of a good file: it gives a result or one line, never a traceback.

BUKVA_FUZZ_CASES sets the number of corruptions; `python -m tools.fuzz` runs many under caps on memory and time.
"""

import gzip
import io
import os
import struct
import zipfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from PIL import Image

import bukva
from bukva import BukvaError, Model
from bukva.datasets.letter_table import BUILTIN, Letter, read_letters, write_letters
from bukva.datasets.load import Options, load_dataset
from bukva.datasets.pictures import line_samples
from bukva.forms.exam.key import keys_for
from bukva.forms.exam.key_file import read_key
from bukva.forms.printing import blank_pdf
from bukva.forms.template.loading import load_template, parse_template
from bukva.model.recipe import load_recipe, recipe_text

CASES = int(os.environ.get("BUKVA_FUZZ_CASES", "40"))
FIXTURES = Path(__file__).parents[1] / "fixtures"
EXAM = Path(__file__).parents[2] / "examples" / "exam"


def corruptions(data):
    rng = np.random.default_rng(len(data))
    for _ in range(CASES):
        damaged, kind = bytearray(data), rng.integers(5)
        for _ in range(rng.integers(1, 4)):
            at = int(len(damaged) * rng.random() ** 3)  # headers matter most
            patches = [rng.bytes(1), b"\xff\xff\xff\x7f", b"\0\0", b"99999", b""]
            damaged[at : at + (len(patches[kind]) or rng.integers(1, len(data)))] = patches[kind]
        yield bytes(damaged)


def outcomes(path, data, read):
    """What `read` gives for the good file, then for each corruption that it does not refuse."""
    path.write_bytes(data)
    results, refusals = [read(path)], []
    for damaged in corruptions(data):
        path.write_bytes(damaged)
        try:
            results.append(read(path))
        except BukvaError as error:
            refusals.append(str(error))
    assert refusals and all(path.parent.name in line and "\n" not in line for line in refusals)
    return results


def load(path):
    return load_dataset(path, Options(on_error=lambda _: None))


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP", "GIF", "WEBP", "PDF", "HEIC"])
def test_pictures(format, printed, tmp_path):
    data = io.BytesIO((FIXTURES / "rendered-letter.heic").read_bytes() if format == "HEIC" else b"")
    if format != "HEIC":
        Image.fromarray(printed("Я")).save(
            data, format, **{"PDF": {"resolution": 300}, "TIFF": {"compression": "tiff_lzw"}}.get(format, {})
        )
    assert (
        outcomes(tmp_path / "scan", data.getvalue(), lambda path: bukva.read(path, layout="glyph").text)[0]
        == "Я"
    )


@given(
    arrays(np.uint8, array_shapes(min_dims=2, max_dims=2, max_side=260)),
    st.sampled_from(["auto", "glyph", "grid", "text"]),
)
def test_any_array_gives_boxes_inside_it(picture, layout):
    for character in bukva.read(picture, layout=layout).characters:
        x, y, width, height = character.box
        assert 0 <= x <= x + width <= picture.shape[1] and 0 <= y <= y + height <= picture.shape[0]
        assert 0 <= character.confidence <= 1


def test_a_model_is_whole_or_refused(tmp_path):
    def accuracy(path):
        return bukva.evaluate(Model.load(path), "builtin:digits-8x10").confidences.tolist()

    good, *rest = outcomes(tmp_path / "m.bukva", (FIXTURES / "perceptron-v1.bukva").read_bytes(), accuracy)
    assert all(result == good for result in rest)


def test_weight_tables(tmp_path):
    bukva.train("builtin:letters-7x8", "letters-7x8", alphabet="АБВ").save(tmp_path / "w.dbf")
    assert {
        labels[:1]
        for labels in outcomes(
            tmp_path / "w.dbf", (tmp_path / "w.dbf").read_bytes(), lambda path: Model.load(path).labels
        )
    } == {("А",)}


@pytest.mark.parametrize("suffix", [".csv", ".dbf"])
def test_letter_tables(suffix, tmp_path):
    write_letters(tmp_path / "t.dbf", read_letters(BUILTIN))
    data = (BUILTIN if suffix == ".csv" else tmp_path / "t.dbf").read_bytes()
    assert len(outcomes(tmp_path / f"t{suffix}", data, load)[0]) == 29


bitmaps = st.lists(st.text("01", min_size=7, max_size=7), min_size=8, max_size=8).map("*".join)


@given(
    st.lists(st.builds(Letter, st.sampled_from("АЁЙЯ27"), st.booleans(), bitmaps), min_size=1),
    st.sampled_from(["cp1251", "cp866"]),
)
def test_any_letter_table_survives_dbf(tmp_path_factory, letters, encoding):
    path = tmp_path_factory.mktemp("table") / "t.dbf"
    write_letters(path, letters, encoding)
    assert read_letters(path) == letters


def test_zip_datasets(printed, tmp_path):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for label in "ДЖ":
            Image.fromarray(printed(label, 20)).save(png := io.BytesIO(), "PNG")
            archive.writestr(zipfile.ZipInfo(f"{label}/1.png"), png.getvalue(), zipfile.ZIP_DEFLATED)
    assert outcomes(tmp_path / "set.zip", data.getvalue(), load)[0].classes == ("Д", "Ж")


@pytest.mark.parametrize("suffix", ["", ".gz"])
def test_idx_datasets(suffix, printed, tmp_path):
    images = np.stack([printed("7", 20)] * 2)
    (tmp_path / "a-labels-idx1-ubyte").write_bytes(struct.pack(">2I2B", 2049, 2, 7, 7))
    data = struct.pack(">4I", 2051, *images.shape) + images.tobytes()
    assert (
        len(
            outcomes(
                tmp_path / f"a-images-idx3-ubyte{suffix}",
                gzip.compress(data, mtime=0) if suffix else data,
                load,
            )[0]
        )
        == 2
    )


@pytest.mark.parametrize("name", ["letters-7x8", "letters-committee", "polynomial"])
def test_recipes(name, tmp_path):
    for recipe in set(outcomes(tmp_path / "r.toml", recipe_text(name).encode(), load_recipe)):
        if name == "letters-7x8" and recipe.training.epochs <= 300:
            with suppress(BukvaError):
                assert bukva.train("builtin:letters-7x8", recipe, alphabet="АБ").labels == ("А", "Б")


@pytest.mark.parametrize("suffix", [".xlsx", ".csv"])
def test_keys(suffix, tmp_path):
    template, key = load_template(EXAM / "exam.toml"), EXAM / "key.xlsx"
    rows = openpyxl.load_workbook(key).active.values
    text = "\n".join(";".join("" if cell is None else str(cell) for cell in row) for row in rows)
    data = key.read_bytes() if suffix == ".xlsx" else text.encode()
    assert outcomes(tmp_path / f"key{suffix}", data, lambda path: keys_for(read_key(path), [template]))[0][0]


@pytest.mark.parametrize("part", ["xl/worksheets/sheet1.xml", "xl/workbook.xml", "xl/styles.xml"])
def test_the_parts_of_a_key(part, tmp_path):
    """Packed after the damage, or the zip's checksums would refuse nearly all."""
    template = load_template(EXAM / "exam.toml")
    with zipfile.ZipFile(EXAM / "key.xlsx") as whole:
        parts = {name: whole.read(name) for name in whole.namelist()}

    def read(path):
        with zipfile.ZipFile(key := path.with_suffix(".xlsx"), "w") as book:
            for name, content in (parts | {part: path.read_bytes()}).items():
                book.writestr(name, content)
        return keys_for(read_key(key), [template])

    assert outcomes(tmp_path / "part.xml", parts[part], read)[0][0]


@pytest.mark.parametrize(
    "template", [EXAM / "exam.toml", FIXTURES / "form-v1-marks.toml"], ids=["exam", "marks"]
)
def test_uploaded_templates(template, tmp_path):
    def printed(path):
        return blank_pdf(parse_template(path.read_text("utf-8", "replace"), path, {}))

    assert outcomes(tmp_path / "form.toml", template.read_bytes(), printed)[0].startswith(b"%PDF")


def test_line_lists(printed, tmp_path):
    def labels(path):
        return [label for part in line_samples(path, None, lambda _: None) for label in part.labels]

    Image.fromarray(printed("12,5")).save(tmp_path / "1.png")
    data = 'file;text\n1.png;12,5\n1.png;"ДОМ; 5"\n'.encode()
    assert outcomes(tmp_path / "labels.csv", data, labels)[0] == ["12,5", "ДОМ; 5"]
