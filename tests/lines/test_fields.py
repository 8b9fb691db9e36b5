import json
import zipfile
from dataclasses import replace
from pathlib import Path
from random import Random

import cv2
import numpy as np
import pytest
from click.testing import CliRunner
from PIL import Image, ImageDraw, ImageFont

import bukva
from bukva.cli.main import app
from bukva.datasets.lines.outputs import output_of
from bukva.datasets.quick_hand import draw_quickly
from bukva.learn.line_network import Layer, LineNetwork
from bukva.resources import FONT
from bukva.training.line_adapting import rehearsal
from tools.simulate import pages

FIXTURES = Path(__file__).parents[1] / "fixtures"


def boxed(text, size=36, shape=(64, 420), at=(14, 8)):
    """Rendered print in a table's cell."""
    picture = Image.new("L", shape[::-1], 235)
    draw = ImageDraw.Draw(picture)
    draw.rectangle((2, 2, shape[1] - 3, shape[0] - 3), outline=70, width=2)
    draw.multiline_text(at, text, 30, ImageFont.truetype(FONT, size), spacing=size // 2)
    return np.array(picture)


@pytest.mark.parametrize(
    ("kind", "written", "value"),
    [
        ("number", "-12.5", "-12,5"),
        ("date", "14.03.88", "1988-03-14"),
        ("phone", "+7 (916) 123-45-67", "+79161234567"),
        ("email", "ivan@example.ru", "ivan@example.ru"),
        ("latin", "Smith", "SMITH"),
        ("surname", "Щербакова", "ЩЕРБАКОВА"),
        ("number", "", ""),
    ],
)
def test_each_type_in_either_tone(kind, written, value):
    readings = bukva.read_lines([boxed(written), ~boxed(written)], kind)
    assert [(one.text, one.doubtful, one.layout) for one in readings] == [(value, False, "line")] * 2
    assert bukva.read(boxed(written), layout="line", type=kind).text == value


@pytest.mark.parametrize(("kind", "written"), [("text", "Мира 12б, кв. 7"), (None, "д. 10/24 № 5")])
def test_small_letters_among_digits(kind, written):
    assert bukva.read_lines([boxed(written)], kind)[0].text == written.upper()


@pytest.mark.parametrize("written", ["УЛИЦА ЛЕНИНА\nДОМ 45", "КАЗАНЬ"])
def test_a_roomy_box_with_one_line_or_several(written):
    crop = boxed(written, shape=(200, 460), at=(30, 40))
    (reading,) = bukva.read_lines([crop], "text")
    assert reading.text == written.replace("\n", " ")
    for x, y, width, height in (one.box for one in reading.characters):
        assert crop[y : y + height, x : x + width].min() < 100


def test_wrong_calls_are_refused():
    for call in (
        lambda: bukva.read_lines([boxed("1")], "checkbox"),
        lambda: bukva.read_lines(boxed("1")),
        lambda: bukva.read(boxed("1"), layout="grid", type="number"),
    ):
        with pytest.raises(bukva.UsageError):
            call()


@pytest.mark.parametrize("shape", [(1, 1), (1, 500), (500, 1), (3, 9000), (70, 70)])
def test_any_picture_gives_a_reading(shape):
    noise = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    flat, noisy = bukva.read_lines([np.full(shape, 200, np.uint8), noise], "number")
    assert (flat.text, flat.doubtful) == ("", False)
    assert 0 <= noisy.confidence < 1


def test_real_logbook_cells(shared):
    figures = bukva.evaluate_lines(None, shared / "test" / "cells.zip", "number").to_dict()
    assert figures["accuracy"] >= 0.82
    assert figures["sure"] >= 0.5
    assert figures["wrong_among_sure"] <= 0.03
    assert not [one for one in figures["mistakes"] if not (one["answer"] or one["doubtful"])]


def test_the_simulator_repeats_itself_and_says_where_it_wrote():
    lines = [rehearsal().line(Random(seed)) for seed in range(60)]
    assert np.array_equal(lines[7].grey, rehearsal().line(Random(7)).grey)
    for line in lines:
        assert len(line.spans) == len(line.text)
        assert {output_of(character) for character in line.text} <= set(bukva.Model.bundled().lines.outputs)
        assert (line.spans.mean(axis=1) < line.grey.shape[1] + 4).all()


def test_a_model_with_no_line_network_reads_lines_and_grids_with_its_own_labels():
    bundled = bukva.Model.bundled()
    swapped = tuple({"5": "8", "8": "5"}.get(label, label) for label in bundled.labels)
    model = replace(bundled, labels=swapped, lines=None)
    assert bukva.read(pages.printed_page(["ДОМ 1582"]).grey, model=model).text == "ДОМ 1852"
    grid = pages.cell_page(["1582", "7 95"], pages.font_hand(), np.random.default_rng(0), "table").grey
    assert bukva.read(grid, model=model).text == "1852\n7 98"


def test_a_model_of_format_2_opens_whole():
    model = bukva.Model.load(FIXTURES / "lines-v2.bukva")
    expected = np.load(FIXTURES / "lines-v2-scores.npy")
    strip = np.linspace(0, 1, 40 * 16, dtype=np.float32).reshape(40, 16)
    np.testing.assert_allclose(model.lines.score([strip])[0], expected, atol=1e-5)
    assert (model.lines.min_confidence, model.lines.min_character_confidence) == (0.8, 0.7)


def test_a_line_networks_calibration_is_saved(tmp_path):
    model = bukva.Model.load(FIXTURES / "lines-v2.bukva")
    settings = {"odds": 3.0, "min_confidence": 0.6, "min_cell_confidence": 0.75}
    replace(model, lines=replace(model.lines, **settings)).save(tmp_path / "m.bukva")
    saved = bukva.Model.load(tmp_path / "m.bukva").lines
    assert {name: getattr(saved, name) for name in settings} == settings


def test_a_line_network_that_would_take_huge_memory_is_refused(tmp_path):
    model = bukva.Model.load(FIXTURES / "lines-v2.bukva")
    layers = [Layer(1, 101, dilation=4000), Layer(len(model.lines.outputs))]
    replace(model, lines=replace(model.lines, network=LineNetwork(40, layers).initialise())).save(
        tmp_path / "m.bukva"
    )
    with pytest.raises(bukva.InputError, match=r"m\.bukva"):
        bukva.Model.load(tmp_path / "m.bukva")


def test_many_cut_outs_are_shared_among_processes_and_read_alike(monkeypatch):
    monkeypatch.setattr("bukva.api.reading.cores", lambda: 2)
    crops = [boxed(str(number), shape=(64, 100)) for number in range(40)]
    assert bukva.read_lines(crops * 50, "number") == bukva.read_lines(crops, "number") * 50


def test_writing_far_apart_in_a_long_box_keeps_its_places():
    (reading,) = bukva.read_lines([boxed("ДОМ" + " " * 70 + "45", shape=(64, 1600), at=(300, 8))], "text")
    assert reading.text == "ДОМ 45"
    end = 300 + ImageFont.truetype(FONT, 36).getlength("ДОМ" + " " * 70)
    assert [reading.characters[k].box[0] for k in (0, 3)] == pytest.approx([300, end], abs=8)


def test_faint_pencil_in_a_long_black_box_is_not_skipped_as_bare_paper():
    box, written = (boxed(text, shape=(64, 900), at=(400, 8)) for text in ("", "4517"))
    faint = (0.9 * box + 0.1 * written).astype(np.uint8)
    assert bukva.read_lines([faint], "digits")[0].text == "4517"


def test_teaching_from_strings_learns_a_hand_and_says_so(tmp_path):
    """In this hand every 7 is upside down, and there is a sign that the model has never seen."""
    rng, rows = Random(0), ["file;text"]
    with zipfile.ZipFile(tmp_path / "hand.zip", "w") as archive:
        for number in range(60):
            text = "".join(rng.choices("0123456789777§", k=rng.randint(2, 4)))
            glyphs = [boxed(one, shape=(64, 60), at=(20, 8))[6:-6, 17:43] for one in text]
            crop = np.hstack(
                [glyph[::-1] if one == "7" else glyph for glyph, one in zip(glyphs, text, strict=True)]
            )
            archive.writestr(f"{number}.png", cv2.imencode(".png", crop)[1].tobytes())
            rows.append(f"{number}.png;{text}")
        archive.writestr("labels.csv", "\n".join(rows))

    def accuracy(*model):
        result = CliRunner().invoke(
            app, ["evaluate", str(tmp_path / "hand.zip"), "--lines", "--format", "json", *model]
        )
        return json.loads(result.stdout)["accuracy"]

    mine = str(tmp_path / "mine.bukva")
    result = CliRunner().invoke(
        app, ["train", str(tmp_path / "hand.zip"), "--lines", "--from", "bundled", "-o", mine]
    )
    assert "Learnt from 60 fields. Of 9 set aside" in result.stderr
    assert accuracy() < 0.5 < 0.85 < accuracy("--model", mine)
    assert bukva.read_lines([boxed("Иванов 25")], model=mine)[0].text == "ИВАНОВ 25"


def test_the_line_network_may_change_a_doubtful_glyph_but_not_make_it_sure():
    model, rng = bukva.Model.bundled(), np.random.default_rng(0)
    inks = [draw_quickly(letter, rng) for letter in "илмнпктшцщ" * 30]
    pictures = [~cv2.GaussianBlur(np.pad(ink, 8), (0, 0), 3.5) for ink in inks]
    alone, helped = (one.classify(pictures, "letters") for one in (replace(model, lines=None), model))
    changed = np.array(alone.labels) != helped.labels
    assert changed.any() and helped.doubtful[changed].all()
    assert np.array_equal(alone.doubtful, helped.doubtful)
