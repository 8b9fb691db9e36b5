import io
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import cv2
import numpy as np
import pytest
from PIL import Image

import bukva
from bukva import InputError, Model, UsageError
from bukva.alphabet import DIGITS, LETTERS
from bukva.datasets.fonts import font_samples
from bukva.imaging.files import load_page, open_pages, opened
from bukva.imaging.glyphs import Glyphs
from bukva.imaging.ink import darkness_on, paper_level
from bukva.imaging.lighting import darkness_on_paper


def saved(image, format, **options):
    image.save(data := io.BytesIO(), format, **options)
    return data.getvalue()


def with_alpha(grey, tone):
    return Image.fromarray(np.dstack([np.full_like(grey, tone)] * 3 + [~grey]))


def tinted(grey, ink, paper):
    return Image.fromarray((np.array(ink) + grey[..., None] / 255 * (np.array(paper) - ink)).astype(np.uint8))


def turned(grey):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(Image.fromarray(np.rot90(grey)), "JPEG", exif=exif)


def tight(grey):
    x, y, width, height = cv2.boundingRect(~grey // 128)
    return grey[y : y + height, x : x + width]


def shaded(grey):
    return (grey * np.where(np.add(*np.indices(grey.shape)) > sum(grey.shape) // 2, 0.45, 0.95)).astype(
        np.uint8
    )


def boxed(grey):
    return cv2.rectangle(
        np.pad(grey, 10, constant_values=255), (1, 1), (grey.shape[1] + 18, grey.shape[0] + 18), 0, 2
    )


def specked(grey):
    picture = np.pad(grey, 40, constant_values=255)
    picture[8:11, 12:15] = picture[-14:-12, -20:-18] = picture[-9:-6, 30:32] = 0
    return picture


FORMS = {
    "16 bits": lambda grey: saved(Image.fromarray(grey.astype(np.uint16) * 257), "PNG"),
    "12 bits": lambda grey: saved(Image.fromarray(grey.astype(np.uint16) * 16), "TIFF"),
    "palette": lambda grey: saved(tinted(grey, (200, 0, 0), (255, 255, 220)).quantize(8), "PNG"),
    "black on transparent": lambda grey: saved(with_alpha(grey, 0), "PNG"),
    "white on transparent": lambda grey: saved(with_alpha(grey, 255), "PNG"),
    "EXIF": turned,
    "CMYK": lambda grey: saved(Image.fromarray(grey).convert("CMYK"), "JPEG"),
    "fax": lambda grey: saved(Image.fromarray(grey > 127), "TIFF", compression="group4"),
    **{
        name: lambda grey, name=name: saved(Image.fromarray(grey), name)
        for name in ("BMP", "GIF", "WEBP", "PDF")
    },
    "chalk": lambda grey: tinted(grey, (230, 230, 220), (30, 60, 40)),
    "blue": lambda grey: tinted(grey, (70, 90, 220), (250, 245, 235)),
    "pencil": lambda grey: tinted(grey, (185, 185, 185), (235, 235, 235)),
    "floats": lambda grey: grey / 255,
    "tight": tight,
    "tight and light": lambda grey: ~tight(grey),
    "16 pixels": lambda grey: cv2.resize(
        np.pad(tight(grey), 3, constant_values=255), (16, 16), interpolation=cv2.INTER_AREA
    ),
    "shadow": shaded,
    "box": boxed,
    "specks": specked,
}


@pytest.mark.parametrize("form", FORMS)
def test_pictures_as_people_have_them(form, printed):
    assert [bukva.read(FORMS[form](printed(letter)), alphabet="letters").text for letter in "ЯЁЙЫЦ"] == [
        *"ЯЁЙЫЦ"
    ]


def test_heic():
    assert bukva.read(Path(__file__).parents[1] / "fixtures" / "rendered-letter.heic").text == "Я"


@pytest.mark.parametrize("letter", "ЙЖ")
def test_a_phone_photo(letter, printed):
    rng, glyph = np.random.default_rng(0), printed(letter, 300)
    paper = np.full((3000, 4000), 255, np.uint8)
    paper[700 : 700 + len(glyph), 2900 : 2900 + glyph.shape[1]] = np.maximum(glyph, 90)
    light = np.interp(np.arange(4000), [0, 2950, 3050, 4000], [0.9, 0.8, 0.4, 0.35]).astype(np.float32)
    photo = paper * light + 4 * rng.standard_normal(paper.shape, np.float32)
    (character,) = bukva.read(saved(Image.fromarray(photo.clip(0, 255).astype(np.uint8)), "JPEG")).characters
    x, y, width, height = cv2.boundingRect(~paper // 128)
    assert (character.text, character.doubtful) == (letter, False)
    assert character.box == pytest.approx((x, y, width, height), abs=8)


@pytest.mark.parametrize("side", [1, 28, 100, 900])
@pytest.mark.parametrize("tone", [0, 128, 250])
@pytest.mark.parametrize("grain", [0, 4])
def test_a_blank_is_blank(side, tone, grain):
    picture = (
        (tone + grain * np.random.default_rng(side).normal(size=(side, side))).clip(0, 255).astype(np.uint8)
    )
    for blank in (picture, shaded(picture)) if side > 40 else (picture,):
        reading = bukva.read(blank, layout="glyph")
        assert (reading.text, reading.doubtful, reading.characters) == ("", False, ())


def test_scribbles_blots_and_foreign_signs_are_doubtful(printed):
    rng, pictures = np.random.default_rng(5), [printed(sign) for sign in "@#&?%§=+WFQ"]
    for _ in range(40):
        scribble, blot = np.full((2, 120, 120), 255, np.uint8)
        cv2.polylines(scribble, [rng.integers(15, 105, (14, 2), np.int32)], False, 0, 3, cv2.LINE_AA)
        for centre in rng.integers(45, 75, (4, 2)).tolist():
            cv2.circle(blot, centre, int(rng.integers(12, 26)), 0, -1)
        pictures += [scribble, blot]
    for alphabet in (None, "letters", "digits"):
        assert Model.bundled().classify(pictures, alphabet).doubtful.all()


def test_a_letter_is_not_a_sure_digit(printed):
    assert Model.bundled().classify([printed(letter) for letter in "ЖШЮФМК"], "digits").doubtful.all()


@pytest.mark.parametrize("pair", ["О0", "З3", "Ч4"])
def test_twins_show_both_readings_until_the_alphabet_decides(pair, printed):
    for character in pair:
        (found,) = bukva.read(printed(character)).characters
        assert {found.text, found.alternatives[0].text} == set(pair) and found.doubtful
        narrowed = [bukva.read(printed(character), alphabet=alphabet) for alphabet in ("letters", "digits")]
        assert [(reading.text, reading.doubtful) for reading in narrowed] == [
            (pair[0], False),
            (pair[1], False),
        ]


def test_alphabets():
    model = Model.bundled()
    assert set(model.labels) >= set(LETTERS + DIGITS + ".,-")
    assert model.resolve("ABc") == tuple("АВС") and model.resolve(["digits", ",-"]) == tuple(DIGITS + ",-")
    with pytest.raises(UsageError, match="'Ә'"):
        model.resolve("АӘ")


def test_batches_threads_and_single_glyphs_agree(written):
    pictures = np.stack(
        [cv2.resize(written(LETTERS[n % 33], n), (28, 28), interpolation=cv2.INTER_AREA) for n in range(600)]
    )
    model, before = Model.bundled(), pictures.copy()
    whole = model.classify(pictures, "letters")
    with ThreadPoolExecutor(4) as pool:
        assert all(
            found.labels == whole.labels
            for found in pool.map(lambda _: model.classify(pictures, "letters"), range(8))
        )
    singles = np.vstack([model.classify([picture], "letters").probabilities for picture in pictures[:60]])
    np.testing.assert_allclose(singles, whole.probabilities[:60], atol=1e-3)
    np.testing.assert_allclose(whole.probabilities.sum(axis=1), 1, atol=1e-5)
    assert np.array_equal(pictures, before) and model.classify([]).labels == []


@pytest.mark.parametrize(
    ("name", "alphabet", "accuracy", "accepted", "wrong"),
    [
        ("comnist", "letters", 0.975, 0.9, 0.006),
        ("handprint", "letters", 0.95, 0.7, 0.01),
        ("cursive", "letters", 0.92, 0.6, 0.015),
        ("numbers", "digits", 0.993, 0.95, 0.003),
    ],
)
def test_accuracy_on_real_handwriting(shared, name, alphabet, accuracy, accepted, wrong):
    result = bukva.evaluate(None, shared / "test" / f"{name}.zip", alphabet=alphabet)
    default = result.at_threshold(result.min_confidence)
    assert result.accuracy >= accuracy and 1 - default["rejected"] >= accepted and default["error"] <= wrong


@pytest.mark.parametrize("alphabet", [LETTERS, DIGITS])
def test_accuracy_on_unseen_fonts(fonts, alphabet):
    samples = [font_samples(font, alphabet) for font in fonts]
    right = [np.equal(Model.bundled().classify(one.pictures, alphabet).labels, one.labels) for one in samples]
    assert np.concatenate(right).mean() >= 0.995


def test_pngsuite_matches_opencv(shared):
    with zipfile.ZipFile(shared / "formats" / "pngsuite.zip") as archive:
        files = {name: archive.read(name) for name in archive.namelist() if name.endswith(".png")}
    assert len(files) > 150
    for name, data in files.items():
        grey, peer = load_page(data).grey, cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
        if name.startswith(("cdf", "cdh")):  # their pixels are not square, and are made so
            assert grey.shape == (32, 32)
            continue
        peer = np.atleast_3d(peer / np.iinfo(peer.dtype).max * 255)
        opaque = peer[..., 3] == 255 if peer.shape[2] == 4 else grey < (255 if name.startswith("t") else 256)
        expected = peer[..., :3] @ [0.114, 0.587, 0.299] if peer.shape[2] > 1 else peer[..., 0]
        assert np.abs(grey - expected)[opaque].max(initial=0) <= 2 or name.startswith("exif"), name


def test_every_exif_orientation_is_upright(shared):
    with zipfile.ZipFile(shared / "formats" / "exif-orientation.zip") as archive:
        pages = {
            name: load_page(archive.read(name)).grey for name in archive.namelist() if name.endswith(".jpg")
        }
    assert len(pages) >= 8
    for name, grey in pages.items():
        assert cv2.absdiff(grey, pages[f"{name.split('_')[0]}_1.jpg"]).mean() < 6, name


@pytest.mark.parametrize("format", ["TIFF", "PDF"])
def test_documents_are_read_page_by_page(format, printed):
    first, *rest = (Image.fromarray(printed(letter, 200)) for letter in "ДЖЯ")
    document = saved(first, format, save_all=True, append_images=rest, resolution=300)
    assert [(page.page, page.text) for page in bukva.read_pages(document)] == [(1, "Д"), (2, "Ж"), (3, "Я")]
    assert next(open_pages(document)).grey.shape == (first.height, first.width)
    with pytest.raises(InputError, match="read_pages"):
        bukva.read(document)


@pytest.mark.parametrize("shape", [(41, 41), (96, 96), (20, 130), (333, 57), (1, 60)])
@pytest.mark.parametrize("shadow", [0, 8, 120])
def test_dividing_out_the_light_matches_opencv(shape, shadow):
    rng, window = np.random.default_rng(shadow), max(shape) // 3
    light = 240 - shadow * np.indices(shape).sum(axis=0) / sum(shape)
    grey = (light * np.where(rng.random(shape) < 0.2, 0.6, 1)).astype(np.uint8)
    margin = window if shadow > 100 else 0  # a shadow is continued past the edge
    paper = paper_level(np.pad(grey, margin, "edge"), window)[margin:, margin:][: shape[0], : shape[1]]
    glyphs = Glyphs.pack([grey])
    darkness_on_paper(glyphs.pixels, glyphs.places)
    assert cv2.absdiff(glyphs[0], darkness_on(grey, paper)).max() <= 1


def test_an_opened_jpeg_gives_its_page_every_time(printed, tmp_path):
    Image.fromarray(printed("Я")).save(path := tmp_path / "scan.jpg")
    with opened(path, path.name) as (_, load):
        first = load(0).copy()
        assert first.any() and np.array_equal(load(0), first)
