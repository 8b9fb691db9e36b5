import io
import zipfile

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import bukva
from bukva.api.overlay import DOUBTFUL, SURE, draw_overlay
from bukva.regions.lone_glyph import is_lone_glyph
from bukva.results import Character, Reading
from tools.simulate import pages
from tools.simulate.degrade import Damage, degrade


@pytest.mark.parametrize(("name", "share"), [("comnist", 0.98), ("numbers", 0.98), ("handprint", 0.9)])
def test_crops_are_lone_glyphs_in_either_tone(shared, name, share):
    with zipfile.ZipFile(shared / "test" / f"{name}.zip") as archive:
        files = [file for file in archive.namelist() if file.endswith(".png")][::5]
        crops = [np.asarray(Image.open(io.BytesIO(archive.read(file))).convert("L")) for file in files]
    assert np.mean([is_lone_glyph(crop) and is_lone_glyph(~crop) for crop in crops]) >= share


@pytest.mark.parametrize("height", [16, 40, 200])
@pytest.mark.parametrize("text", ["Ы", "Ю", "Ё", "Щ", "1", "10", "11", "47", "ОН", "МИР"])
def test_one_character_or_several(text, height):
    reading = bukva.read(pages.printed_page([text], height=height).grey)
    assert (reading.text, reading.layout) == (text, "glyph" if len(text) == 1 else "text")


@pytest.mark.parametrize("height", [24, 200])
def test_a_bold_number_cut_close(height):
    ink = cv2.dilate(~pages.printed_page(["2058"], height=height).grey, np.ones((1 + height // 14,) * 2))
    left, top, width, high = cv2.boundingRect(ink)
    crop = ink[top - 2 : top + high + 2, left - 2 : left + width + 2]
    assert bukva.read(~crop).text == bukva.read(crop).text == "2058"


def test_a_large_photograph_of_one_character():
    rng, grey = np.random.default_rng(0), np.full((3000, 4000), 230, np.uint8)
    glyph = pages.font_hand()("Ж", 600, rng)
    grey[400 : 400 + glyph.shape[0], 2600 : 2600 + glyph.shape[1]] -= glyph // 4 * 3
    grey[:, :1500] //= 2
    assert is_lone_glyph(degrade(grey, Damage(shadow=0.3, blur=0.2), rng))


def test_a_faint_sheet_on_a_dark_table_is_not_a_glyph():
    faint = 180 + pages.printed_page(pages.prose(np.random.default_rng(0), 20), height=20).grey // 4
    assert not is_lone_glyph(np.pad(faint, 90, constant_values=40))


@pytest.mark.parametrize("ruled", [False, True])
def test_blank_paper_is_empty_and_sure(ruled):
    grey = np.full((1700, 1200), 240, np.uint8)
    grey[::90] = grey[1::90] = 60 if ruled else 240
    reading = bukva.read(degrade(grey, Damage(noise=5, shadow=0.4, skew=2), np.random.default_rng(0)))
    assert (reading.text, reading.doubtful) == ("", False)


def test_a_photograph_has_nothing_sure_in_it(shared):
    with zipfile.ZipFile(shared / "formats" / "exif-orientation.zip") as archive:
        reading = bukva.read(archive.read(next(name for name in archive.namelist() if name.endswith(".jpg"))))
    assert all(character.doubtful for character in reading.characters)


@given(
    seed=st.integers(0, 10_000),
    shape=st.tuples(st.integers(1, 400), st.integers(1, 600)),
    layout=st.sampled_from(["auto", "grid", "text"]),
)
def test_any_drawing_gives_a_well_formed_reading(seed, shape, layout):
    rng, grey = np.random.default_rng(seed), np.full(shape, 255, np.uint8)
    for _ in range(rng.integers(40)):
        corner = rng.integers(0, shape[::-1])
        draw = (cv2.line, cv2.rectangle)[rng.integers(2)]
        other = corner + rng.integers(-1, 2, 2) * rng.integers(1, rng.choice((8, 60, 500)), 2)
        draw(grey, corner.tolist(), other.tolist(), int(rng.integers(200)), int(rng.integers(1, 5)))
    is_lone_glyph(grey)
    reading = bukva.read(grey, layout=layout)
    assert "".join(reading.text.split()) == "".join(character.text for character in reading.characters)
    for character in reading.characters:
        left, top, width, height = character.box
        assert 0 <= left < left + width <= shape[1]
        assert 0 <= top < top + height <= shape[0]
        assert 0 <= character.confidence <= 1.0001


def test_the_overlay_marks_doubtful_characters():
    characters = (Character("А", 1, False, (20, 40, 30, 40)), Character("Б", 0.4, True, (120, 40, 30, 40)))
    picture = draw_overlay(np.full((100, 200), 255, np.uint8), Reading("А Б", 0.7, True, characters))
    assert (picture.size, picture.getpixel((20, 60)), picture.getpixel((120, 60))) == (
        (200, 100),
        SURE,
        DOUBTFUL,
    )


def test_a_scanners_dark_margin_is_no_character():
    grey = np.full((2300, 1650), 250, np.uint8)
    grey[:, :12] = 20
    reading = bukva.read(grey)
    assert (reading.text, reading.doubtful) == ("", False)
