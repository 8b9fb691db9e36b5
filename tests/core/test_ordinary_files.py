"""Files as scanners, phones and mail programs really save them."""

import io

import numpy as np
import pytest
from PIL import Image, TiffImagePlugin
from reportlab.pdfgen.canvas import Canvas

from bukva import InputError
from bukva.datasets.letter_table import BUILTIN, read_letters, write_letters
from bukva.imaging.files import load_page, open_pages
from bukva.imaging.folders import find_images
from bukva.imaging.plain_png import plain_png
from bukva.messages import code_of, words

WEDGE = np.tile(np.arange(0, 240, 2, dtype=np.uint8), (60, 1))  # 120 wide, dark on the left


def saved(pixels, format, **options):
    Image.fromarray(pixels).save(data := io.BytesIO(), format, **options)
    return data.getvalue()


def turn():
    exif = Image.Exif()
    exif[0x0112] = 6
    return exif


@pytest.mark.parametrize("format", ["PNG", "JPEG", "TIFF", "BMP"])
@pytest.mark.parametrize(
    ("dpi", "shape"),
    [((200, 100), (120, 120)), ((100, 200), (60, 240)), ((300, 200), (90, 120)), ((300, 1), (60, 120))],
)
def test_pixels_are_made_square(format, dpi, shape):
    assert load_page(saved(WEDGE, format, dpi=dpi)).grey.shape == shape


def test_a_fax_with_no_unit_or_with_a_turn():
    sides = {"x_resolution": 300, "y_resolution": 200}
    assert load_page(saved(WEDGE, "TIFF", resolution_unit=1, **sides)).grey.shape == (90, 120)
    assert load_page(saved(WEDGE, "TIFF", tiffinfo={274: 6}, **sides)).grey.shape == (120, 90)
    for format in ("JPEG", "PNG"):
        assert load_page(saved(WEDGE, format, dpi=(300, 200), exif=turn())).grey.shape == (120, 90)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
def test_damaged_exif_is_ignored(format):
    damaged = saved(WEDGE, format, exif=b"Exif\0\0XX\0*\0\0\0\x08junk")
    assert np.array_equal(load_page(damaged).grey, load_page(saved(WEDGE, format)).grey)


@pytest.mark.parametrize("order", ["<u2", ">u2"])
def test_a_deep_tiff_in_which_zero_is_white(order):
    data = saved(((255 - WEDGE).astype(np.uint16) * 257).astype(order), "TIFF")
    entry = np.array([262, 3], order).tobytes() + np.array([1], order[0] + "u4").tobytes()
    data = data.replace(entry + np.array([1], order).tobytes(), entry + b"\0\0")
    assert np.array_equal(load_page(data).grey, WEDGE)


@pytest.mark.parametrize("thumbnail", [{254: 1}, {254: 3}, {255: 2}])
def test_thumbnails_are_not_pages(thumbnail):
    with TiffImagePlugin.AppendingTiffWriter(data := io.BytesIO()) as tiff:
        for step, tags in ((4, thumbnail), (1, {254: 2}), (4, thumbnail), (2, {})):
            Image.fromarray(WEDGE[::step, ::step]).save(tiff, "TIFF", tiffinfo=tags)
            tiff.newFrame()
        pages = [(page.number, page.grey.shape) for page in open_pages(data.getvalue())]
    assert pages == [(1, (60, 120)), (2, (30, 60))]
    assert load_page(saved(WEDGE, "TIFF", tiffinfo=thumbnail)).grey.shape == WEDGE.shape


@pytest.mark.parametrize(("dpi", "shape"), [(72, (4000, 3000)), (96, (4000, 3000)), (400, (3000, 2250))])
def test_a_photo_in_a_pdf_keeps_its_size(dpi, shape):
    assert load_page(saved(np.zeros((4000, 3000), np.uint8), "PDF", resolution=dpi)).grey.shape == shape


def test_a_pdf_behind_a_header_but_not_a_picture_that_mentions_one():
    pdf = saved(WEDGE, "PDF", resolution=300)
    assert np.array_equal(load_page(b"Content-Type: x\r\n\r\n" + pdf).grey, load_page(pdf).grey)
    assert load_page(saved(WEDGE, "JPEG", comment="from %PDF-1.4")).grey.shape == WEDGE.shape


def locked_pdf():
    canvas = Canvas(data := io.BytesIO(), encrypt="secret")
    canvas.showPage()
    canvas.save()
    return data.getvalue()


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (locked_pdf, "locked_pdf"),
        (lambda: saved(WEDGE, "PDF")[:300], "damaged_pdf"),
        (lambda: saved(WEDGE, "JPEG")[:-60], "truncated"),
        (lambda: saved(np.zeros((40_000, 3), bool), "PNG"), "too_long"),
    ],
)
def test_a_refusal_names_its_cause_in_russian_too(make, code):
    with pytest.raises(InputError) as caught:
        load_page(make(), name="скан")
    assert code_of(caught.value) == f"pictures.{code}"
    assert not any("a" <= letter <= "z" for letter in words(caught.value, "ru"))


def test_linked_folders_are_read_once(tmp_path):
    for name in ("inbox/1.png", "elsewhere/2.png", "unasked/3.png"):
        (tmp_path / name).parent.mkdir()
        (tmp_path / name).touch()
    links = {"inbox/a": "elsewhere", "inbox/b": "elsewhere", "inbox/up": ".", "elsewhere/back": "inbox"}
    for link, target in links.items():
        (tmp_path / link).symlink_to(tmp_path / target)
    assert list(find_images([tmp_path / "inbox"])) == [tmp_path / "inbox/1.png", tmp_path / "inbox/a/2.png"]


def test_brackets_in_a_table_name_are_no_pattern(tmp_path):
    letters, folder = read_letters(BUILTIN), tmp_path / "папка [2]"
    folder.mkdir()
    write_letters(folder / "t1.dbf", letters[:1])
    write_letters(folder / "t[1].dbf", letters[1:3])
    assert (read_letters(folder / "t1.dbf"), read_letters(folder / "t[1].dbf")) == (letters[:1], letters[1:3])


@pytest.mark.parametrize(("options", "mark"), [(["--dos"], 0x65), ([], 0xC9)])
def test_an_exported_table_has_foxpros_marks(cli, tmp_path, options, mark):
    assert cli("table", "export", "builtin:letters-7x8", tmp_path / "t.dbf", *options).code == 0
    data = (tmp_path / "t.dbf").read_bytes()
    count, start, length = (int.from_bytes(data[a:b], "little") for a, b in ((4, 8), (8, 10), (10, 12)))
    assert (data[29], data[start + count * length :]) == (mark, b"\x1a")
    assert read_letters(tmp_path / "t.dbf") == read_letters(BUILTIN)


@pytest.mark.parametrize("mode", ["1", "L", "LA", "RGB", "RGBA"])
def test_a_plain_png_decodes_as_any_other(mode):
    colours = np.random.default_rng(0).integers(0, 256, (21, 37, 4), np.uint8)
    Image.fromarray(colours).convert(mode).save(stream := io.BytesIO(), "PNG")
    data = stream.getvalue()
    assert plain_png(data) and np.array_equal(load_page(data).grey, load_page(Image.open(stream)).grey)
    assert not any(plain_png(data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]) for at in range(len(data)))
